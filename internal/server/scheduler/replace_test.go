package scheduler

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

type burstCount struct{ begun, ended atomic.Int32 }

func (b *burstCount) BeginBurst() { b.begun.Add(1) }
func (b *burstCount) EndBurst()   { b.ended.Add(1) }

func TestReplacedWorkersEndTheirBurstsAndLeaveTheCountRight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, bursts := poolOfOne(), &burstCount{}
		c.burst = bursts
		for range 3 {
			runBusyWorld(t, c, func(*sim.World) { time.Sleep(period / 4) }, func(*tick.Out) {})
		}
		time.Sleep(period + period/2)
		c.mu.Lock()
		defer c.mu.Unlock()
		if begun, ended := bursts.begun.Load(), bursts.ended.Load(); begun != 6 || ended != 6 || c.workers != 0 {
			t.Errorf("%d bursts began and %d ended, and %d workers are counted", begun, ended, c.workers)
		}
	})
}

func TestStopInTheMiddleOfATickIsHeededAsThatEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const length = period / 4
		var ticking atomic.Bool
		began := time.Now()
		r, ended := runBusyWorld(t, poolOfOne(), func(*sim.World) {
			if ticking.Swap(true) {
				t.Error("two workers tick it at once")
			}
			time.Sleep(length)
			ticking.Store(false)
		}, func(*tick.Out) {})
		time.Sleep(length / 2)
		r.Inbox.Stop()
		if err := <-ended; err != nil || time.Since(began) > 2*length {
			t.Errorf("it ended after %v, with the error %v", time.Since(began), err)
		}
	})
}

func TestWatchdogNamesTheWorkerThatHasTheWorldNow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heading atomic.Value
		r, ended := runBusyWorld(t, poolOfOne(), func(w *sim.World) {
			if w.Tick() == 3 {
				heading.Store(goroutineHeading())
				<-t.Context().Done()
			}
		}, func(*tick.Out) {})
		for len(ended) == 0 {
			r.Check()
			time.Sleep(CheckPeriod)
		}
		err := <-ended
		if f, ok := errors.AsType[*Failure](err); !ok || !f.Stuck || !strings.HasPrefix(f.Stack, heading.Load().(string)) {
			t.Errorf("it ended with %#v, want the stack of %s", err, heading.Load())
		}
	})
}
