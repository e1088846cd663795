package placement

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/cluster/claims"
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// latecomerTime is how long a world that opens waits for the seats of its players who have logged in
	// at other nodes, and are on their way.
	latecomerTime  = time.Second
	latecomerPause = 25 * time.Millisecond
)

// ClaimWorld finds out which node has a world, and places it if none has. It is called, and calls done,
// with the directory's lock held. The node is 0 if the lease has ended.
func (e *Epoch) ClaimWorld(id tick.WorldID, saved bool, done func(store.NodeID)) {
	candidate := e.Roster.Place(saved)
	e.Claims.Claim(id, cmp.Or(candidate, e.ID), func(outcome store.Outcome) {
		if !outcome.Made {
			e.Roster.Unplace(candidate)
		}
		done(outcome.Node)
	})
	e.Flush()
}

// RoomClaim is a room's claims on its world, and on the seats of the players whom that world holds.
type RoomClaim struct {
	Epoch *Epoch

	placer *Placer
	room   *room.Room
	// The directory's lock guards these.
	mark   uint64   // The claims' mark from when the world's characters were read.
	pinned []string // The players whose seats it keeps claimed until the world has opened.
}

// NewRoomClaim is called with the directory's lock held.
func (p *Placer) NewRoomClaim(r *room.Room) *RoomClaim {
	return &RoomClaim{Epoch: p.Epoch(), placer: p, room: r}
}

// Context implements room.Claim.
func (c *RoomClaim) Context() context.Context { return c.Epoch.Context }

// Place waits to learn whether the world is to run here. If another node has it, redirect is called with
// the directory's lock held, and must end the room. If no node can have it, Place ends the room.
func (c *RoomClaim) Place(redirect func(holder store.NodeID)) (here bool) {
	e, r := c.Epoch, c.room
	decided := make(chan bool, 1)
	placed := func(holder store.NodeID) {
		switch holder {
		case e.ID:
		case 0:
			r.EndLocked(players.Unloaded)
		default:
			redirect(holder)
		}
		decided <- holder == e.ID
	}
	// found takes the answer about a secret world that is not to be started, but only looked for.
	found := func(outcome store.Outcome) {
		isOurs := e.Claims.Has(r.Run.ID) // It may have come since the answer.
		switch {
		case outcome.Node != 0 && outcome.Node != e.ID && !isOurs:
			placed(outcome.Node)
		case r.Run.Sought && (!r.NeededByStore || !isOurs):
			r.EndLocked(players.Missing)
			decided <- false
		default:
			e.ClaimWorld(r.Run.ID, false, placed)
		}
	}
	c.placer.Directory.Do(func() {
		if r.Run.Sought {
			e.Claims.SeekKey(r.Run.ID.Key, found)
			e.Flush()
		} else {
			e.ClaimWorld(r.Run.ID, false, placed)
		}
	})
	return <-decided
}

// LoadHeld implements room.Claim. It claims the seats of the players whom the world holds, and reads their
// characters again if it has gained any, since another node may have written those in between.
func (c *RoomClaim) LoadHeld(saves *repository.WorldSaves) (map[string]*tick.Character, error) {
	var began time.Time // It is set after the first read, however long the store takes over that.
	for {
		c.placer.Directory.Do(func() { c.mark = c.Epoch.Claims.Mark() })
		held, err := saves.Held(c.Context())
		if began.IsZero() {
			began = time.Now()
		}
		if err != nil || time.Since(began) > 2*latecomerTime {
			return held, err
		}
		gained, awaited := c.claimSeats(held)
		switch {
		case gained:
		case awaited && time.Since(began) <= latecomerTime:
			wait.Sleep(c.Context(), latecomerPause)
		default:
			return held, nil
		}
	}
}

// claimSeats reports whether a seat has become this node's since the mark, and whether another node has
// the seat of a player who never left the world.
func (c *RoomClaim) claimSeats(held map[string]*tick.Character) (gained, awaited bool) {
	e := c.Epoch
	var answers sync.WaitGroup
	c.placer.Directory.Do(func() {
		c.unpin()
		for player, character := range held {
			c.placer.pinned[player]++
			c.pinned = append(c.pinned, player)
			if c.hasHadSeat(player) {
				continue
			}
			answers.Add(1)
			e.Claims.Claim(claims.Seat(player), e.ID, func(outcome store.Outcome) {
				gained = gained || outcome.Node == e.ID
				awaited = awaited || outcome.Node != e.ID && resume.Of(character).Present
				answers.Done()
			})
		}
		e.Flush()
	})
	answers.Wait()
	return gained, awaited
}

func (c *RoomClaim) hasHadSeat(player string) bool {
	return c.Epoch.Claims.HasHad(claims.Seat(player), c.mark)
}

// DropForeign implements room.Claim.
func (c *RoomClaim) DropForeign(held map[string]*tick.Character) {
	maps.DeleteFunc(held, func(player string, _ *tick.Character) bool { return !c.hasHadSeat(player) })
	c.unpin()
}

// Release implements room.Claim. A draining node gives up at once a world that has closed, so that it does
// not run it again.
func (c *RoomClaim) Release(how players.Ending) {
	c.unpin()
	if how == players.Closed && c.placer.Draining.Load() {
		c.placer.Release(c.Epoch, c.room.Run.ID)
	}
}

func (c *RoomClaim) unpin() {
	for _, player := range c.pinned {
		c.placer.unpin(player)
	}
	c.pinned = nil
}
