package integration_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

var waitingForStore = client.Error{Code: "busy", Reason: "no world could take the player", Retry: true}

func TestFailingStorePausesTheWorldAfterThirtySecondsAndLosesNothing(t *testing.T) {
	for _, trouble := range []func(*disk, string){(*disk).fail, (*disk).hang} {
		inDepot(t, func(t *testing.T, d *depot) {
			ann := d.guestWith("depot/a")
			trouble(d.disk, "Commit")
			pass(28 * time.Second)
			d.settle(ann, HastyDeal{Verb: "make", Serial: 1})
			pass(4 * time.Second)
			d.log.await(t, "level=ERROR", "paused", "world=depot/a")
			pausedAt := ann.View().Now()
			_, err := d.tryLogin("", "depot/a")
			wantError(t, err, client.Error{Code: "busy", Reason: "not been able to save", Retry: true})
			wantError(t, ann.Command(t.Context(), Order{Verb: "add"}), client.Error{Code: "rejected", Reason: "paused"})
			wantEqual(t, "the world's time", ann.View().Now(), pausedAt)

			d.disk.mend()
			pass(4 * time.Second)
			d.log.await(t, "being saved again", "world=depot/a")
			wantEqual(t, "the world's time goes on", ann.View().Now() > pausedAt, true)
			d.login("", "depot/a")
			wantItems(t, "after a crash", held(d.crash().login(ann.Token(), "depot/a")), 1)
		})
	}
}

func TestCommitWhoseAnswerIsLostChangesNothingTwice(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := d.guestWith("yard/a", 1, 2, 3), d.guestWith("depot/b")
		d.disk.loseAnswers()
		d.settle(ann, Deal{Verb: "send", To: "depot/b", Serial: 1})
		d.settle(ann, Deal{Verb: "give", To: string(bob.Player()), Serial: 2})
		d.do(ann, Order{Verb: "close"})
		wantItems(t, "the sender's", held(d.login(ann.Token(), "depot/b")), 3)
		pass(3 * time.Second)
		wantItems(t, "the world's", lying(bob), 1)
		wantItems(t, "the receiver's", held(bob), 2)
		d.log.await(t, "a save failed", errDisk.Error())
		wantEqual(t, "worlds that failed", d.log.count("world failed"), 0)
		wantEqual(t, "matches saved", d.saved("yard"), "")
	})
}

func TestMatchOfOneTickPassesOnAnItemOnceThoughAnAnswerIsLostOrTheServerDies(t *testing.T) {
	relay := func(d *depot) {
		d.rules.Worlds[1].Handlers = []sim.Handler{
			sim.OnStart(func(*sim.World) { d.diary.note("start of the match") }),
			sim.OnPost(func(w *sim.World, _ sim.Entity, parcel Parcel) {
				sim.Post(w, worldID("depot/b"), parcel)
				w.Close("done")
			}),
		}
		d.start()
	}
	for _, dies := range []bool{false, true} {
		inDepot(t, func(t *testing.T, d *depot) {
			relay(d)
			d.disk.set("Commit", func(_ context.Context, change store.Change, call func() error) error {
				if change.World == nil || !change.World.Delete {
					return call()
				}
				if !dies {
					d.disk.mend()
					must(t, call())
					d.login("", "depot/b") // which takes the parcel before the save is tried again
					time.Sleep(time.Second)
				}
				return errDisk
			})
			must(t, d.server.Post(t.Context(), worldID("yard/a"), Parcel{1}))
			pass(3 * time.Second)
			if dies {
				d = d.crash()
				relay(d)
				pass(3 * time.Second)
			}
			wantEqual(t, "starts", d.diary.count("start of the match"), 1)
			wantItems(t, "at the receiver", lying(d.login("", "depot/b")), 1)
			wantEqual(t, "matches saved", d.saved("yard"), "")
		})
	}
}

func TestSaveThatConflictsRestoresTheWorldFromWhatIsStored(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.NoJournal = true
		ann := d.guestWith("depot/a", 1)
		d.disk.set("Commit", func(context.Context, store.Change, func() error) error {
			d.disk.mend()
			return store.ErrConflict
		})
		wantError(t, ann.Command(t.Context(), Deal{Verb: "make", Serial: 2}), rolledBack)
		pass(time.Second)
		d.settle(ann, Deal{Verb: "make", Serial: 3})
		wantItems(t, "afterwards", held(ann), 1, 3)
	})
}

func TestSectorsThatFailToLoadAreTriedAgainAndNotMadeAnew(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.guestWith("wilds/0")
		pass(time.Second)
		d = d.restart()
		d.disk.fail("Rows")
		ann := d.guestWith("wilds/0")
		wantFullRate(t, ann, 3)
		d.log.await(t, "sectors could not be loaded", "world=wilds/0")
		wantItems(t, "meanwhile", lying(ann))
		d.disk.mend()
		pass(3 * time.Second)
		wantItems(t, "afterwards", lying(ann), 1)
	})
}

func TestWorldThatCannotBeLoadedTurnsPlayersAwayAndIsNotMadeAnew(t *testing.T) {
	for want, trouble := range map[client.Error]func(*disk, string){
		{Code: "crashed", Reason: "world could not be loaded", Retry: true}: (*disk).fail,
		waitingForStore: (*disk).hang,
	} {
		inDepot(t, func(t *testing.T, d *depot) {
			ann := d.guestWith("depot/a", 1, 2)
			d.settle(ann, Deal{Verb: "drop", Serial: 1})
			d = d.restart()
			trouble(d.disk, "World")
			for _, token := range []string{ann.Token(), ""} {
				_, err := d.tryLogin(token, "depot/a")
				wantError(t, err, want)
			}
			d.disk.mend()
			ann = d.login(ann.Token(), "depot/a")
			wantItems(t, "the world's", lying(ann), 1)
			wantItems(t, "the player's", held(ann), 2)
		})
	}
}

func TestPlayersOfAFailedWorldThatCannotBeRestoredYetAreToldWhy(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.disk.fail("Commit")
		d.do(ann, Order{Verb: "add", N: 1})
		pass(2 * time.Second)
		wantError(t, ann.Command(t.Context(), Order{Verb: "exit"}), waitingForStore)
		d.disk.mend()
		wantItems(t, "at the next try", held(d.login(ann.Token(), "depot/a")), 1)
	})
}

func TestShutdownWaitsForASlowStoreAndLosesNothing(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := d.guestWith("depot/a"), d.guestWith("depot/closed")
		pass(time.Second)
		d.disk.fail("Commit")
		pass(2 * time.Second)
		d.settle(ann, HastyDeal{Verb: "make", Serial: 1})
		inBackground(func() error { return bob.Command(t.Context(), Order{Verb: "close"}) })
		pass(time.Second)
		must(t, d.server.Post(t.Context(), worldID("depot/closed"), Note{})) // its next run waits for that one's save
		time.AfterFunc(5*time.Second, d.disk.mend)
		must(t, d.shutdown())
		wantItems(t, "after a restart", held(d.restart().login(ann.Token(), "depot/a")), 1)
	})
}

func TestShutdownThatCannotSaveEndsAndNamesTheWorlds(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("yard/b")
		d.guestWith("depot/a")
		d.guestWith("lobby/c")
		d.disk.hang("Commit")
		d.disk.hang("Close")
		began := time.Now()
		wantEqual(t, "the error", fmt.Sprint(d.shutdown()), "these worlds could not be saved, and will start from an earlier save: depot/a, yard/b")
		wantEqual(t, "the shutdown's length", time.Since(began), 12*time.Second)
		wantError(t, ending(t, ann), shutDown)
	})
}
