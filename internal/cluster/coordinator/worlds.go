package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// This file has what the directory, the rooms and the router need to know of worlds on other nodes.

const (
	// capacityCheckTime is how long a party waits to hear whether another node has room for it, before it goes
	// to see.
	capacityCheckTime = 2 * time.Second
	// listingsTime is for how long the other nodes' lists of worlds are kept.
	listingsTime = 250 * time.Millisecond
	// answerTime is how long a node waits for the others' lists, or for their offers.
	answerTime = 500 * time.Millisecond
)

// NewClaim implements room.Cluster.
func (c *Coordinator) NewClaim(r *room.Room) room.Claim { return c.migrator.NewClaim(r) }

// HandOff implements players.Peers.
func (c *Coordinator) HandOff(h *players.HandOff, to store.NodeID, sockets []session.Socket) {
	c.migrator.HandOff(h, to, sockets)
}

// CheckRoom implements players.Peers.
func (c *Coordinator) CheckRoom(id tick.WorldID, size int, answer func(refusal string)) {
	go func() {
		ctx, cancel := context.WithTimeout(c.core.Serving, capacityCheckTime)
		defer cancel()
		refusal := c.askForRoom(ctx, id, size)
		c.core.Directory.Do(func() { answer(refusal) })
	}()
}

func (c *Coordinator) askForRoom(ctx context.Context, id tick.WorldID, size int) (refusal string) {
	var at placement.Location
	if worlds.IsSecret(id) {
		var err error
		at, err = c.placer.SeekSecret(ctx, id.Key) // Its kind is a guess.
		if err == nil && at == (placement.Location{}) && !c.openRetained(ctx, id.Key) {
			return rules.NoSuchWorld
		}
	} else {
		at, _ = c.placer.Seek(ctx, id)
	}
	if at.Other == 0 {
		return ""
	}
	answer, _ := c.rpc.Ask(ctx, at.Other, rpc.Call{Verb: rpc.CheckRoom, World: id, Count: size})
	return answer.Refusal
}

// RunsElsewhere implements core.Seats.
func (c *Coordinator) RunsElsewhere(id tick.WorldID) bool {
	at, _ := c.placer.Seek(c.core.Serving, id)
	return at.Other != 0
}

// CheckExists implements messaging.Peers.
func (c *Coordinator) CheckExists(ctx context.Context, id tick.WorldID) error {
	if !worlds.IsSecret(id) {
		return nil
	}
	at, err := c.placer.Seek(ctx, id)
	if err != nil || at != (placement.Location{}) {
		return err
	}
	retained, err := c.core.Repository.FindRetained(ctx, id.Key)
	if err == nil && retained != id {
		return errors.New(rules.NoSuchWorld)
	}
	return err
}

// RecallRetained implements core.Seats.
func (c *Coordinator) RecallRetained(ctx context.Context, key string) {
	if key == tick.InvitePrefix { // This asks for a new world.
		return
	}
	at, err := c.placer.SeekSecret(ctx, key)
	if err == nil && at == (placement.Location{}) {
		c.openRetained(ctx, key)
	}
}

// openRetained opens the secret world with a key, and reports whether the store has retained one.
func (c *Coordinator) openRetained(ctx context.Context, key string) bool {
	id, _ := c.core.Repository.FindRetained(ctx, key) // After an error, the player can try again.
	if id.IsZero() {
		return false
	}
	c.core.Router.OpenForPosts(id)
	c.core.Directory.Do(func() {
		if run := c.core.Directory.Worlds.Accepting(id); run != nil {
			run.MustBeStored = true
		}
	})
	return true
}

// NotifyStored implements messaging.Peers.
func (c *Coordinator) NotifyStored(to tick.Address) {
	c.rpc.Tell(rpc.Everyone, rpc.Call{Verb: rpc.NotifyStored, Player: to.Player})
}

// ForwardRequest implements messaging.Peers.
func (c *Coordinator) ForwardRequest(
	ctx context.Context, node store.NodeID, to tick.WorldID, event any, sent tick.Moment,
) (reply messaging.Answer, err error) {
	call := rpc.Call{Verb: rpc.AskWorld, World: to, Event: c.core.Repository.EncodeEvent(event, sent)}
	answer, err := c.rpc.Ask(ctx, node, call)
	if err != nil {
		return reply, err
	}
	reply.Event, reply.Sent, err = c.core.Repository.DecodeEvent(ctx, answer.Event)
	return reply, err
}

// listingCache keeps what the other nodes have listed, so that clients' asking costs the cluster no more
// than a few calls a second.
type listingCache struct {
	mu       sync.Mutex
	fetched  time.Time
	listings []worlds.Listing
}

// PeerListings implements core.Membership. The caller must not change the result.
func (c *Coordinator) PeerListings() []worlds.Listing {
	cache := &c.listings
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if time.Since(cache.fetched) >= listingsTime {
		cache.listings = nil
		answers, _ := c.askPeers(answerTime, rpc.Call{Verb: rpc.ListWorlds})
		for _, answer := range answers {
			cache.listings = append(cache.listings, answer.Listings...)
		}
		cache.fetched = time.Now()
	}
	return cache.listings
}
