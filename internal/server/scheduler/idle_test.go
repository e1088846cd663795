package scheduler

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// idleWorld is a world that has had its first tick, and has since been left alone for an hour.
type idleWorld struct {
	*Runner
	t     *testing.T
	ended chan error

	mu    sync.Mutex
	ticks []time.Time // that have not been looked at
}

func withIdleWorld(t *testing.T, story func(d *idleWorld)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := &idleWorld{t: t}
		d.Runner, d.ended = runEmptyWorld(t, func(*tick.Out) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.ticks = append(d.ticks, time.Now())
		})
		defer func() {
			d.Abandon(errors.New("the test is over"))
			if d.ended != nil {
				_ = d.end()
			}
		}()
		d.wantTicks(time.Hour, 0)
		story(d)
	})
}

// wantTicks lets time pass, and checks how long after the call each tick came.
func (d *idleWorld) wantTicks(span time.Duration, want ...time.Duration) {
	d.t.Helper()
	began := time.Now()
	time.Sleep(span)
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	var got []time.Duration
	for _, at := range d.ticks {
		got = append(got, at.Sub(began))
	}
	d.ticks = nil
	if !slices.Equal(got, want) {
		d.t.Fatalf("%d ticks came, the first at %v; want %v", len(got), got[:min(len(got), 8)], want)
	}
}

func (d *idleWorld) end() error {
	ended := d.ended
	d.ended = nil
	return <-ended
}

func TestWhateverIsSentWakesAIdleWorldForOneTick(t *testing.T) {
	for name, send := range map[string]func(*Inbox){
		"Nudge":  (*Inbox).Nudge,
		"Send":   func(i *Inbox) { i.Send(func(*tick.In) {}) },
		"Offer":  func(i *Inbox) { i.Offer(func(*tick.In) {}) },
		"Loaded": func(i *Inbox) { i.Loaded(nil) },
		"Flush":  func(i *Inbox) { i.Flush() },
		"Post":   func(i *Inbox) { i.Mailbox(1).Post(command(1)) },
		"Leave":  func(i *Inbox) { i.Mailbox(1).Leave(tick.Quit) },
	} {
		t.Run(name, func(t *testing.T) {
			withIdleWorld(t, func(d *idleWorld) {
				send(d.Inbox)
				d.wantTicks(time.Hour, 0)
			})
		})
	}
}

func TestWokenWorldKeepsItsRateAndDoesNotCatchUp(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		m := join(d.Inbox, 1)
		d.wantTicks(3*period, 0, period, 2*period, 3*period)
		m.Leave(tick.Quit)
		d.wantTicks(time.Hour, period)
	})
}

func TestNudgesDoNotHurryAQuietWorld(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		d.Inbox.Nudge()
		d.wantTicks(period/4, 0)
		d.Inbox.Nudge()
		d.wantTicks(time.Hour, period*3/4)
	})
}

func TestWhatIsSentDuringAQuietTickGetsAnother(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		d.Inbox.Send(func(*tick.In) { d.Inbox.Send(func(*tick.In) {}) })
		d.wantTicks(time.Hour, 0, period)
	})
}

func TestWorldDoesNotDozeOnLettersThatWereHeldOver(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		d.Inbox.Nudge()
		d.wantTicks(0, 0)
		postCommands(d.Inbox.Mailbox(1), 2*commandsPerTick+1)
		d.wantTicks(time.Hour, period, 2*period, 3*period)
	})
}

func TestStopGivesAIdleWorldItsLastTickAtOnce(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		d.Inbox.Stop()
		d.wantTicks(time.Hour, 0)
		if err := d.end(); err != nil {
			d.t.Error(err)
		}
	})
}

func TestAbandonEndsAIdleWorldWithNoTick(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		why := errors.New("abandoned")
		d.Abandon(why)
		d.wantTicks(time.Hour)
		if err := d.end(); !errors.Is(err, why) {
			d.t.Errorf("the world ended with %v", err)
		}
	})
}

func TestIdleWorldIsLookedAtWithNoTick(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		var seen uint64
		if err := d.Inspect(d.t.Context(), func(w *world.World) { seen = w.Tick() }); err != nil || seen != 1 {
			d.t.Errorf("saw tick %d, with the error %v", seen, err)
		}
		d.wantTicks(time.Hour)
	})
}

func TestIdleWorldIsNotTakenForStuck(t *testing.T) {
	withIdleWorld(t, func(d *idleWorld) {
		for range 2 * stuckTime / CheckPeriod {
			d.Check()
		}
		d.Inbox.Nudge()
		d.wantTicks(time.Hour, 0)
	})
}

// Each entry is sent just as the taker goes idle again. A lost wake-up is a deadlock, which synctest reports.
func TestNoWakeUpIsLostToARace(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		const senders, letters = 2, 10_000
		inbox, left := NewInbox(), senders*letters
		woken := make(chan struct{}, 1)
		inbox.onWake.Store(new(func() {
			select {
			case woken <- struct{}{}:
			default:
			}
		}))
		for range senders {
			go func() {
				for range letters {
					done := make(chan struct{})
					inbox.Send(func(*tick.In) {
						left--
						close(done)
						if left%2 == 0 {
							runtime.Gosched() // so that the next comes in the middle of a Take
						}
					})
					<-done
				}
			}()
		}
		for left > 0 {
			for inbox.tryIdle() {
				<-woken
			}
			inbox.Take(0, 1, 30)
		}
	})
}
