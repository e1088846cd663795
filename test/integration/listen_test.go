package integration_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/sim"
)

func (s *stage) listen(hear func(context.Context, sim.WorldID, Rang) error) {
	s.options.Listeners = append(s.options.Listeners, orrery.Listen(hear))
}

func neverReturns(ctx context.Context, _ sim.WorldID, _ Rang) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestSlowListenerRunsSixteenAtOnceAndHoldsUpNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		var slow atomic.Int32
		s.listen(func(context.Context, sim.WorldID, Rang) error {
			slow.Add(1)
			time.Sleep(2 * time.Second)
			return nil
		})
		s.listen(func(_ context.Context, world sim.WorldID, _ Rang) error {
			s.diary.note("heard in", world.String())
			return nil
		})
		ann := s.join("ann", "north")
		s.do(ann, Order{Verb: "ring", N: 20})
		wantFullRate(t, ann, 1)
		wantEqual(t, "calls of the slow one", slow.Load(), 16)
		wantEqual(t, "calls of the other", s.diary.count("heard in yard/north"), 20)
		must(t, s.shutdown())
		wantEqual(t, "calls of the slow one by the end of a shutdown", slow.Load(), 20)
	})
}

func TestListenersFailuresAreLogged(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.listen(func(ctx context.Context, world sim.WorldID, rang Rang) error {
			switch rang.N {
			case 0:
				return errors.New("no line")
			case 1:
				panic("boom")
			}
			return neverReturns(ctx, world, rang)
		})
		ann := s.join("ann", "")
		pass(time.Second)
		s.do(ann, Order{Verb: "ring", N: 3})
		began := time.Now()
		s.log.await(t, "listener failed", "Rang", "world=yard/0", "no line")
		s.log.await(t, "listener panicked", "boom", "listen_test.go")
		s.log.await(t, "listener failed", "deadline exceeded")
		wantEqual(t, "the time that a call has", time.Since(began), 30*time.Second)
	})
}

func TestListenerTooFarBehindMissesEventsAndCannotHoldUpAShutdown(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.listen(neverReturns)
		ann := s.join("ann", "")
		s.do(ann, Order{Verb: "ring", N: 4200})
		wantFullRate(t, ann, 1)
		wantEqual(t, "lines about it", s.log.count("listener is too far behind", "Rang"), 1)
		must(t, s.shutdown())
		s.log.await(t, "listeners had not finished")
	})
}

func TestIdleListenersAreNotBlamedForAHurriedShutdown(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.listen(func(context.Context, sim.WorldID, Rang) error { return nil })
		s.do(s.join("ann", ""), Order{Verb: "ring", N: 3})
		synctest.Wait()
		_ = s.server.Shutdown(ended(t))
		wantEqual(t, "lines about listeners", s.log.count("listeners"), 0)
	})
}

func TestNewServerListsWhatIsWrongWithItsOptions(t *testing.T) {
	_, err := newServer(t, newYard().game(), orrery.Options{
		Listeners: []orrery.Listener{{}, orrery.Listen(func(context.Context, sim.WorldID, Said) error { return nil })},
		Origins:   []string{"example.com"},
	})
	if err == nil {
		t.Fatal("the server started")
	}
	wantText(t, err.Error(), "listener 0 has no function", "listener 1", "Said", `"example.com" is not an origin`)
}
