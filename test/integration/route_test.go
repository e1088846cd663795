package integration_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

// troubleRoute has Route misbehave for the player named odd alone.
func (s *stage) troubleRoute(trouble func(context.Context) (sim.WorldID, error)) {
	s.options.Route = func(ctx context.Context, login sim.Login) (sim.WorldID, error) {
		if login.Params["name"] == "odd" {
			return trouble(ctx)
		}
		return byParams(ctx, login)
	}
}

func TestBadRouteKeepsOutOnlyItsPlayer(t *testing.T) {
	for name, c := range map[string]struct {
		route  func() (sim.WorldID, error)
		want   client.Error
		logged string
	}{
		"refusal": {
			route: func() (sim.WorldID, error) {
				return sim.WorldID{}, fmt.Errorf("secret: %w", orrery.Refuse("no \xff"+strings.Repeat("é", 200)))
			},
			want: client.Error{Code: "denied", Reason: strings.Repeat("é", 200)},
		},
		"error": {
			func() (sim.WorldID, error) { return sim.WorldID{}, errors.New("no answer from secret.internal") },
			client.Error{Code: "busy", Reason: "try again", Retry: true}, "secret.internal",
		},
		"panic": {
			func() (sim.WorldID, error) { panic("secret") },
			client.Error{Code: "crashed", Reason: "could not find a world", Retry: true}, "panic=secret",
		},
		"unknown kind": {
			func() (sim.WorldID, error) { return sim.WorldID{Kind: "moon"}, nil },
			client.Error{Code: "denied", Reason: "no such world"}, "yard, booth",
		},
		"reserved key": {
			func() (sim.WorldID, error) { return sim.WorldID{Key: "_lobby"}, nil },
			client.Error{Code: "denied", Reason: "no such world"}, "cannot start with _",
		},
		"long key": {
			func() (sim.WorldID, error) { return sim.WorldID{Key: strings.Repeat("k", 129)}, nil },
			client.Error{Code: "denied", Reason: "no such world"}, "128 bytes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *stage) {
				s.troubleRoute(func(context.Context) (sim.WorldID, error) { return c.route() })
				_, err := s.tryJoin("odd", "")
				wantError(t, err, c.want)
				wantEqual(t, "the player is shown a secret", strings.Contains(err.Error(), "secret"), false)
				wantEqual(t, "in the world", names(s.join("ann", "").View()), "ann")
				if c.logged != "" {
					s.log.await(t, "level=ERROR", c.logged)
				}
			})
		})
	}
}

func TestRouteThatIgnoresItsContextIsGivenUpOnAfterTenSeconds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.troubleRoute(func(context.Context) (sim.WorldID, error) {
			time.Sleep(15 * time.Second)
			return sim.WorldID{}, nil
		})
		began, odd := time.Now(), s.dial()
		odd.hello("odd")
		ann := s.join("ann", "")
		wantEqual(t, "another player's wait", time.Since(began), 0)
		odd.wantGoodbye(client.Error{Code: "busy", Reason: "10s", Retry: true})
		wantEqual(t, "the wait", time.Since(began), 10*time.Second)
		time.Sleep(10 * time.Second)
		wantEqual(t, "in the world after Route returned", names(ann.View()), "ann")
	})
}

func TestRouteThatRunsOutOfTimeIsNotADenial(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.troubleRoute(func(ctx context.Context) (sim.WorldID, error) {
			for range 2000 { // with many to cancel, Route is likely to wake before the server's own time-out has run
				context.AfterFunc(ctx, func() {})
			}
			<-ctx.Done()
			return sim.WorldID{}, ctx.Err()
		})
		var players sync.WaitGroup
		for range 10 {
			players.Go(func() {
				_, err := s.tryJoin("odd", "")
				wantError(t, err, client.Error{Code: "busy", Retry: true})
			})
			time.Sleep(time.Millisecond)
		}
		players.Wait()
	})
}

func TestRouteIsCancelledWhenItsClientDrops(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.troubleRoute(func(ctx context.Context) (sim.WorldID, error) {
			<-ctx.Done()
			s.diary.note("route:", ctx.Err().Error())
			return sim.WorldID{}, nil
		})
		odd := s.dial()
		odd.hello("odd")
		synctest.Wait()
		odd.drop()
		wantText(t, s.diary.await(t, "route:"), "canceled")
	})
}

func TestConnectionDroppedAtAnyStepOfJoiningLeavesNoGhost(t *testing.T) {
	for step, reach := range map[string]func(*raw){
		"before the hello": func(*raw) {},
		"just after it":    func(r *raw) { r.hello("ghost") },
		"during Route":     func(r *raw) { r.hello("odd"); synctest.Wait() },
		"at the welcome":   func(r *raw) { r.hello("ghost"); expect[*wire.Welcome](r) },
		"at the enter":     func(r *raw) { r.hello("ghost"); expect[*wire.Welcome](r); expect[*wire.Enter](r) },
	} {
		t.Run(step, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *stage) {
				s.troubleRoute(func(context.Context) (sim.WorldID, error) {
					time.Sleep(time.Second)
					return sim.WorldID{}, nil
				})
				s.rules.Worlds[0].Grace, s.rules.Worlds[0].MaxPlayers = time.Second, 2
				ann, ghost := s.join("ann", ""), s.dial()
				reach(ghost)
				ghost.drop()
				time.Sleep(2 * time.Second)
				wantEqual(t, "in the world", names(ann.View()), "ann")
				wantEqual(t, "leaves", s.diary.count("leave"), s.diary.count("join")-1)
				s.join("in the ghost's seat", "").Close()
				ann.Close()
				time.Sleep(11 * time.Second)
				wantEqual(t, "the tick of the world, which nobody held open", s.join("bob", "").View().Tick(), 1)
			})
		})
	}
}
