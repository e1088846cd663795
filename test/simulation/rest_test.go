package simulation_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// patience covers the last faults, the minute after which a world that could not be opened is tried again, and the two
// for which a client that lost its seat keeps asking for a world that has filled up.
const patience = 3 * time.Minute

// await waits until none of some functions has anything to complain of.
func (s *story) await(what string, complaints ...func() string) {
	s.note("AWAIT %s", what)
	for began := time.Now(); ; time.Sleep(250 * time.Millisecond) {
		complaint := ""
		for i := 0; complaint == "" && i < len(complaints); i++ {
			complaint = complaints[i]()
		}
		if complaint == "" {
			return
		}
		if time.Since(began) > patience {
			s.fail("rest", "it is not so that %s: %s", what, complaint)
		}
	}
}

// rest waits for the faults to pass, and for all that was under way to be done.
func (s *story) rest() {
	time.Sleep(time.Until(s.troubled))
	if s.stuckTick() != "" { // A server that was frozen takes longer to notice one.
		s.await("every stuck tick is halted", s.stuckTick)
	}
	var probing sync.WaitGroup
	for _, p := range s.players {
		probing.Go(func() { s.await(p.name+" plays", s.unready, p.unsettled, p.probe()) })
	}
	probing.Wait()
	s.await("every post is handled", s.unready, s.unhandledPost)
	s.await("nothing is stopped, quarantined or parked", s.unready, s.unrepaired(time.Now()), s.unhandledPost)
}

func (s *story) stuckTick() string {
	for _, r := range s.runs.all {
		if r.stuckIn != nil && r.server.alive() && !r.halted() {
			return fmt.Sprint(r, " is still stuck")
		}
	}
	return ""
}

func (s *story) unready() string {
	for _, site := range s.sites {
		if site.server == nil || !site.server.serving() || site.server.paused {
			return site.address + " is not running"
		}
		answer := httptest.NewRecorder()
		site.server.node.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/readyz", nil))
		if answer.Code != http.StatusOK {
			return site.address + " says " + answer.Body.String()
		}
	}
	return ""
}

func (p *player) unsettled() string {
	for _, c := range p.commands {
		if c.player == p && c.answer == waiting {
			return fmt.Sprint("there is no answer to ", c.Deed)
		}
	}
	if !p.playing() || time.Since(p.updated) > time.Second {
		return "they have no updates"
	}
	return ""
}

// probe has a player do something durable, in a world where that means something.
func (p *player) probe() func() string {
	var last *command
	return func() string {
		switch {
		case p.spectator, last != nil && last.answer == ok && last.runs[len(last.runs)-1].id.Kind != "tent":
			return ""
		case p.client.View().World().Kind == "tent":
			p.send(Deed{Verb: "travel", To: "town/a"}, false)
		default:
			last = p.send(Deed{Verb: "wave"}, true)
		}
		return "no durable command has succeeded"
	}
}

func (s *story) unhandledPost() (complaint string) {
	for _, p := range s.players { // one may have been put back in the tent, where no post reaches them
		if p.playing() && p.client.View().World().Kind == "tent" && p.unsettled() == "" {
			p.send(Deed{Verb: "travel", To: "town/a"}, false)
		}
	}
	worldRows := map[tick.WorldID][]byte{} // These are the rows that have the worlds' own timers.
	noteRow := func(world tick.WorldID, row store.Row) error {
		if row.Home == 0 && row.Block == 0 {
			worldRows[world] = row.Data
		}
		return nil
	}
	err := s.database.Store().Scan(context.Background(), store.Visitor{Row: noteRow, Post: func(p store.Post) error {
		// The operator does not see a closed world's quarantine. An erasure waits while that names a player.
		player, isErasure := strings.CutPrefix(p.To.Player, "_quarantine ")
		if isErasure && bytes.Contains(worldRows[p.From], []byte(player)) {
			return nil
		}
		complaint = fmt.Sprintf("%s, from %s to %+v, is still stored", p.ID, p.From, p.To)
		return nil
	}})
	if err != nil {
		s.fail("rest", "the posts could not be read: %v", err)
	}
	return complaint
}

// empty has all players leave, after which nothing may be left of them.
func (s *story) empty() {
	for _, p := range s.players {
		p.gone = true
		if p.client != nil {
			go p.client.Close()
		}
	}
	ctx, database := context.Background(), s.database.Connect()
	left := func(what string, names []store.ClaimKey) string {
		if len(names) > 0 {
			return fmt.Sprint(names, what)
		}
		return ""
	}
	s.await("all worlds have closed", func() string {
		holders := slices.DeleteFunc(must(database.Holders(ctx)), func(name store.ClaimKey) bool { return name.Kind == "tent" }) // which cannot say that it has let go
		matches := slices.DeleteFunc(must(database.Worlds(ctx, "ring")), s.isRetained)
		return cmp.Or(
			left(" hold characters", holders), left(" are still stored", matches),
			left(" are claimed", must(database.Claimed(ctx))), left(" are orphans", must(database.Orphans(ctx, 1))),
			s.leftJournal(),
		)
	})
}

// isRetained reports whether a world has taken a durable post, and so stays until the game closes it.
func (s *story) isRetained(name store.ClaimKey) bool {
	stored, _, err := s.database.Store().World(context.Background(), name)
	header, _ := codec.DecodeHeader(stored.Header)
	return err == nil && header.Retained
}

func (s *story) shutDown() {
	s.await("the servers run", s.unready)
	for _, site := range s.sites {
		site.retired = true
		site.server.stop()
	}
	s.await("the servers have shut down", func() string {
		for _, site := range s.sites {
			if site.server.alive() {
				return site.address + " has not"
			}
		}
		return ""
	})
}
