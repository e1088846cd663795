package client_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

type (
	Page   struct{ Text string }
	Letter struct{ Text string }
)

// library is the counter with long commands, and with more handlers.
func library(handlers ...sim.Handler) sim.Game {
	game := counter(sim.Component[Page]("page", sim.Replicated), sim.Command[Say]("say"), sim.Message[Letter]("letter"))
	room := &game.Worlds[0]
	room.Unsaved = true
	room.Handlers = append(append(room.Handlers, handlers...), sim.OnCommand(func(*sim.World, sim.Entity, Say) error { return nil }))
	return game
}

// joinGame swaps the stage's game for another, and fails the test if the client ever loses its connection.
func (s *stage) joinGame(game sim.Game) *client.Client {
	s.stop()
	s.start(game)
	c, err := client.Connect(s.t.Context(), game, address, client.Options{
		Transport: client.WebSocket, HTTPClient: s.http, OnState: func(state client.State, cause error) {
			if state == client.Reconnecting {
				s.t.Errorf("the connection was lost: %v", cause)
			}
		},
	})
	must(s.t, err)
	s.t.Cleanup(c.Close)
	return c
}

func sendAtOnce(t *testing.T, c *client.Client, count int, command any) {
	var waiting sync.WaitGroup
	for range count {
		waiting.Go(func() { wantCode(t, c.Command(t.Context(), command), "") })
	}
	waiting.Wait()
}

func TestLargeViewArrivesOverASlowConnectionLongAfterEveryTimeOut(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		const pages = 3000 // More than may otherwise wait behind a socket.
		s.downRate.Store(45 << 10)
		ann := s.joinGame(library(sim.OnStart(func(w *sim.World) {
			for range pages {
				w.Spawn(Page{strings.Repeat("x", 1024)})
			}
		})))
		wantEqual(t, "entities", len(ann.View().Entities()), pages+1)
		must(t, ann.Command(t.Context(), Add{1}))
	})
}

func TestAllThatAGameSendsOnJoiningArrives(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		const letters = 5000
		ann := s.joinGame(library(sim.OnJoin(func(w *sim.World, e sim.Entity) {
			for range letters {
				sim.Send(w, e, Letter{strings.Repeat("x", 1024)})
			}
		})))
		pass(20 * time.Second)
		got := 0
		client.OnMessage(ann, func(sim.Entity, Letter) { got++ })
		wantEqual(t, "letters", got, letters)
	})
}

func TestClientThatSendsMuchIsSlowedAndNeverRefused(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.joinGame(library())
		for at := range int32(20_000) {
			must(t, ann.Input(Lever{at}))
		}
		sendAtOnce(t, ann, 5000, Add{1})
		tally, _ := client.Get[Tally](ann.View(), ann.View().Self())
		wantEqual(t, "the sum and the lever", [2]int32{tally.Sum, tally.Lever}, [2]int32{5000, 19_999})

		long := Say{strings.Repeat("x", 60_000)}
		sendAtOnce(t, ann, 120, long)
		s.upRate.Store(10 << 10)
		sendAtOnce(t, ann, 10, long)
	})
}

func TestCommandBeyondThoseThatMayWaitCanBeTriedAgain(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann := s.join(client.Options{})
		s.unplug()
		over, cancel := context.WithCancel(t.Context())
		cancel()
		for range 10_000 {
			_ = ann.Command(over, Add{1}) // It stays, though nobody waits for it.
		}
		wantEqual(t, "one more", outcome(ann.Command(over, Add{1}), " retry"), "busy retry")
	})
}
