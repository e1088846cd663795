package scheduler

import (
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/sim"
)

type publisher struct {
	apply func(*tick.Out)
	ended chan error
}

func (f publisher) Apply(out *tick.Out) { f.apply(out) }
func (publisher) Flush()                {}
func (f publisher) Ended(failure error) { f.ended <- failure }

const period = 100 * time.Millisecond

// runEmptyWorld runs an empty world that ticks once a period, and returns where word of its end will come.
func runEmptyWorld(t *testing.T, apply func(*tick.Out)) (*Runner, chan error) {
	rules, err := game.Compile(sim.Game{Name: "empty", Worlds: []sim.Kind{{Name: "empty", TickRate: int(time.Second / period), Unsaved: true}}})
	if err != nil {
		t.Fatal(err)
	}
	log, f := logging.New(slog.New(slog.DiscardHandler)), publisher{apply, make(chan error)}
	t.Cleanup(func() { log.Close(t.Context()) })
	r := NewRunner(NewPool(nil), rules.Kinds[0], "empty/0", log)
	r.Start(rules, world.Config{Kind: rules.Kinds[0]}, f)
	return r, f.ended
}

func TestPublishersPanicIsReportedWithItsStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, ended := runEmptyWorld(t, func(*tick.Out) { panic("boom") })
		err := <-ended
		if f, ok := errors.AsType[*Failure](err); !ok || f.What != "panic: boom" || !strings.Contains(f.Stack, "publisher.Apply") {
			t.Errorf("the world ended with %#v, want the panic and its stack", err)
		}
	})
}

func TestWorldSkipsTurnsRatherThanOutrunItsPublisher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last uint64
		r, ended := runEmptyWorld(t, func(out *tick.Out) {
			last++
			if out.Tick != last {
				t.Errorf("tick %d came when %d was next", out.Tick, last)
			}
			if out.Tick == 1 {
				time.Sleep(time.Minute + time.Millisecond)
			}
		})
		join(r.Inbox, 1)
		time.Sleep(time.Minute + 2*time.Millisecond)
		r.Inbox.Stop()
		if err := <-ended; err != nil || last != 1+maxUnpublished+1 {
			t.Errorf("ended at tick %d with the error %v, want the first, the %d that waited and the last", last, err, maxUnpublished)
		}
	})
}

func TestInboxDoesNotKeepAnEndedWorldInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, ended := runEmptyWorld(t, func(*tick.Out) {})
		inbox, runner := r.Inbox, weak.Make(r)
		inbox.Stop()
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * period)
		runtime.GC()
		if runner.Value() != nil {
			t.Error("it is still there")
		}
		inbox.Nudge()
	})
}
