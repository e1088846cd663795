package players_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

var seeds = flag.Uint64("seeds", 60, "how many runs the property test makes")

var (
	population = []string{"ann", "bob", "cy", "di", "ed", "flo"}
	kinds      = []string{"hub", "hub", "cave", "tent", "park"}
)

func pick[T any](r *rig, from []T) T { return from[r.rand.IntN(len(from))] }

// The rig also checks, as it goes, that nobody is in two worlds, that newcomers keep to MaxPlayers, that no save
// conflicts, that no command is carried out or answered twice, and that no message is missed or out of order.
func TestNothingIsLostDoubledOrLeakedInAnyOrderOfEvents(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := startSeeded(t, seed)
			r.slow = true
			for serial := range 400 {
				r.act(serial)
				r.step(r.rand.IntN(2))
			}
			r.calmDown()
			for _, c := range r.clients {
				if !c.finished {
					r.checkPlaying(c)
					c.leave()
				}
			}
			r.wantNothingLeft()
			r.checkItems()
		})
	}
}

func (r *rig) act(serial int) {
	var live []*client
	for _, c := range r.clients {
		if !c.finished {
			live = append(live, c)
		}
	}
	n := r.rand.IntN(200)
	switch {
	case n < 10 || len(live) < 3:
		r.dial(pick(r, population), pick(r, kinds), r.rand.IntN(8) == 0)
	case n < 13 && len(r.rooms) > 0:
		pick(r, r.rooms).fail()
	case n == 13:
		r.crash()
	case n == 14:
		r.restart()
	case n < 19:
		r.story.barred[pick(r, []string{"cave", "duel", "park"})] = r.rand.IntN(2) == 0
	case n < 22:
		r.story.unloadable["cave"] = r.rand.IntN(3) == 0
	case n < 24:
		player, directory := pick(r, population), r.directory
		directory.Lock(player, wire.NewGoodbye(wire.Busy, "locked"), func() { r.later("unlock", func() { directory.Unlock(player) }) })
	default:
		r.play(pick(r, live), serial)
	}
}

func (r *rig) play(c *client, serial int) {
	switch n, all := r.rand.IntN(100), r.rand.IntN(3) == 0; {
	case c.line == nil && n < 70, n < 2:
		c.connect()
	case len(c.enters) == 0:
	case n < 7:
		c.line.drop()
	case n < 9:
		c.leave()
	case n < 75 && n >= 70, n < 40:
		c.command(Mint{serial})
	case n < 48:
		c.command(Give{})
	case n < 70:
		c.command(Go{pick(r, kinds), all, r.rand.IntN(5) == 0})
	case n < 92:
		c.command(Wait{all})
	default:
		c.command(End{pick(r, []string{"home", "home", "finish", "finish", "close", "kick"})})
	}
}

// calmDown ends all faults, and has the clients come back until they are in a world or are told that it is full.
func (r *rig) calmDown() {
	r.slow = false
	clear(r.story.barred)
	clear(r.story.unloadable)
	r.settle()
	for _, m := range r.rooms {
		if m.failed {
			r.t.Fatalf("%v has failed, and has not ended", m.place.ID)
		}
	}
	for round := range 5 {
		for _, c := range r.clients {
			if c.line == nil && !c.finished {
				c.connect()
			}
		}
		r.settle()
		if round == 0 && r.anyTold("crashed") {
			r.now = r.now.Add(5 * time.Minute) // for which a world that keeps failing is stopped
		}
	}
	r.settle()
}

func (r *rig) anyTold(code string) bool {
	for _, c := range r.clients {
		if string(c.told()) == code && !c.finished {
			return true
		}
	}
	return false
}

func (r *rig) checkPlaying(c *client) {
	if c.told() == "full" {
		return
	}
	same(r.t, c.player+"'s goodbye", c.told(), "")
	same(r.t, c.player+"'s unanswered commands", c.pending, nil)
	enter := c.enters[len(c.enters)-1]
	for _, m := range r.rooms {
		if m.place.ID == (tick.WorldID{Kind: enter.Kind, Key: enter.Key}) && m.world != nil && m.sim().PlayerID(sim.Entity(enter.Self)) == sim.PlayerID(c.player) {
			return
		}
	}
	r.t.Fatalf("%s is not in %s/%s, where they were told that they are", c.player, enter.Kind, enter.Key)
}

func (r *rig) checkItems() {
	count := map[int]int{}
	for _, player := range population {
		for _, serial := range r.storedItems(player) {
			count[serial]++
			if count[serial] > 1 {
				r.t.Fatalf("item %d exists twice", serial)
			}
		}
	}
	for serial, made := range r.story.promised {
		same(r.t, fmt.Sprint("whether item ", serial, " exists"), count[serial] == 1, made)
	}
}

func (r *rig) storedItems(player string) (serials []int) {
	character, err := r.saves.Character(r.t.Context(), player)
	must(r.t, err)
	if character == nil {
		return nil
	}
	for _, e := range character.Entities {
		for _, component := range e.Components {
			if item, ok := component.(*Item); ok {
				serials = append(serials, item.Serial)
			}
		}
	}
	return serials
}
