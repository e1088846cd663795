package integration_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

// hearReceipts notes each hearing in the diary, and then has answer give its result.
func (d *depot) hearReceipts(answer func(ctx context.Context, serial int32) error) {
	d.options.Listeners = []orrery.Listener{orrery.Listen(func(ctx context.Context, world sim.WorldID, r Receipt) error {
		d.diary.note("heard", fmt.Sprintf("#%d", r.Serial), "from", world.String(), "id="+orrery.DeliveryID(ctx))
		return answer(ctx, r.Serial)
	})}
}

func gladly(context.Context, int32) error { return nil }

func TestDurableCommandIsAnsweredOnlyAfterItsCommit(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a")
		pass(time.Second)
		d.disk.hang("Commit")
		answer := inBackground(func() error { return ann.Command(t.Context(), Deal{Verb: "make", Serial: 1}) })
		pass(3 * time.Second)
		d.do(ann, Order{Verb: "add"})
		wantEqual(t, "answers before the commit", len(answer), 0)
		d.disk.mend()
		must(t, <-answer)
		wantItems(t, "after a crash", held(d.crash().login(ann.Token(), "depot/a")), 1)
	})
}

func TestDurableEventIsHeardOnceAfterItsCommitAndThenDeleted(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.hearReceipts(gladly)
		ann := d.guestWith("depot/a")
		pass(time.Second)
		d.disk.hang("Commit")
		for range 2 {
			d.settle(ann, HastyDeal{Verb: "sign", Serial: 1})
		}
		pass(3 * time.Second)
		wantEqual(t, "hearings before the commit", d.diary.count("heard"), 0)
		d.disk.mend()
		pass(3 * time.Second)
		if lines := d.diary.find("heard #1 from depot/a"); len(lines) != 2 || lines[0] == lines[1] {
			t.Errorf("got %q, want two events with an id each", lines)
		}
		wantEqual(t, "events still stored", d.waiting(tick.Address{}), 0)
	})
}

func TestDurableEventThatWasRolledBackIsNeverHeard(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.hearReceipts(gladly)
		ann := d.guestWith("depot/a", 1)
		d.doomed.Store("depot/a", true)
		wantError(t, ann.Command(t.Context(), Deal{Verb: "sign", Serial: 1}), rolledBack)
		pass(time.Second)
		d.settle(ann, Deal{Verb: "sign", Serial: 2})
		d.diary.await(t, "heard #2")
		wantEqual(t, "hearings", d.diary.count("heard"), 1)
	})
}

func TestDurableEventComesAgainWithTheSameIDAfterAFailureAndAfterACrash(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.hearReceipts(func(context.Context, int32) error {
			if d.diary.count("heard") == 1 {
				panic("at first")
			}
			return errors.New("and then")
		})
		d.settle(d.guestWith("depot/a"), Deal{Verb: "sign", Serial: 1})
		first := d.diary.await(t, "heard")
		wantEqual(t, "the id is empty", strings.HasSuffix(first, "id=\n"), false)
		pass(10 * time.Second)
		wantEqual(t, "hearings, after 0, 1, 3 and 7 s", d.diary.count(first), 4)

		d = d.crash()
		d.hearReceipts(gladly)
		d.start()
		pass(10 * time.Second)
		wantEqual(t, "hearings after the crash", d.diary.String(), first)
	})
}

func TestDurableEventsThatKeepFailingHoldUpNoOther(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		const failing = 64
		d.hearReceipts(func(ctx context.Context, serial int32) error {
			if serial < failing {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		ann := d.guestWith("depot/a")
		for serial := range int32(failing + 1) {
			d.settle(ann, HastyDeal{Verb: "sign", Serial: serial})
		}
		ann.Close()
		pass(5 * time.Minute)
		wantEqual(t, "hearings of the one behind them", d.diary.count("heard #64 "), 1)
		d.settle(d.guestWith("depot/a"), Deal{Verb: "sign", Serial: 65})
		pass(time.Millisecond)
		wantEqual(t, "hearings of a new one, at once", d.diary.count("heard #65 "), 1)
		pass(5 * time.Minute)
		wantEqual(t, "the last that fails has been tried again", d.diary.count("heard #63 ") > 1, true)
	})
}

func TestDurableEventIsHeardOnceTheStoreCanBeReadAgain(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.hearReceipts(gladly)
		ann := d.guestWith("depot/a")
		d.disk.fail("Posts")
		d.settle(ann, Deal{Verb: "sign", Serial: 1})
		d.log.await(t, "durable events could not be delivered")
		d.disk.mend()
		pass(5 * time.Second)
		wantEqual(t, "hearings", d.diary.count("heard"), 1)
	})
}

func TestDurableEventOfTheLastSaveIsHeardBeforeShutdownReturns(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.hearReceipts(gladly)
		ann := d.guestWith("depot/a")
		_ = ann.Command(ended(t), HastyDeal{Verb: "sign", Serial: 1})
		pass(time.Millisecond)
		wantEqual(t, "hearings before the last tick", d.diary.count("heard"), 0)
		next := d.restart()
		wantEqual(t, "hearings", d.diary.count("heard"), 1)
		next.start()
		wantEqual(t, "events still stored", next.waiting(tick.Address{}), 0)
	})
}

func TestMatchsResultOutlastsAFailingListenerAndACrashWhateverItsTypeAndWorld(t *testing.T) {
	for _, world := range []string{"yard/a", "lobby/a"} {
		inDepot(t, func(t *testing.T, d *depot) {
			listen := func(result error) {
				d.options.Listeners = []orrery.Listener{orrery.Listen(func(_ context.Context, _ sim.WorldID, n Note) error {
					d.diary.note("heard", n.Text)
					return result
				})}
			}
			finish := sim.OnLeave(func(w *sim.World, _ sim.Entity, _ sim.LeaveReason) { sim.Finish(w, Note{"a draw"}) })
			for i := range d.rules.Worlds {
				d.rules.Worlds[i].Handlers = append(d.rules.Worlds[i].Handlers, finish)
			}
			listen(errors.New("not now"))
			d.guestWith(world).Close()
			d.diary.await(t, "heard a draw")

			d = d.crash()
			listen(nil)
			d.start()
			d.diary.await(t, "heard a draw")
		})
	}
}
