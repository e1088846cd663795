package integration_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

func TestFailedWorldAloneStartsAgainWithItsClientsAndItsAnsweredCommands(t *testing.T) {
	for _, verb := range []string{"exit", "stick"} {
		inDepot(t, func(t *testing.T, d *depot) {
			ann, bob, cat := d.guestWith("depot/a"), d.guestWith("depot/a"), d.guestWith("depot/b")
			d.do(ann, Order{Verb: "add", N: 1})
			d.settle(ann, Deal{Verb: "make", Serial: 1})
			d.do(ann, Order{Verb: "add", N: 10})
			d.do(cat, Order{Verb: "add", N: 5})
			wantError(t, ann.Command(t.Context(), Order{Verb: verb}), rolledBack)
			pass(time.Second)
			for _, c := range []*client.Client{ann, bob} {
				must(t, c.Err())
				wantEqual(t, "the epoch", c.View().Epoch(), 2)
				wantEqual(t, "told of the rollback", c.View().RolledBack(), true)
			}
			wantEqual(t, "the tally", tally(ann.View()), 11)
			wantItems(t, "the player's", held(ann), 1)
			wantEqual(t, "starts", d.diary.count("start depot/a"), 1)
			wantEqual(t, "the other world's epoch", cat.View().Epoch(), 1)
			wantEqual(t, "the other world's tally", tally(cat.View()), 5)
		})
	}
}

func TestCommandsSentWhileAWorldIsRestoredAreNotCarriedOutLater(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.disk.hang("World")
		d.doomed.Store("depot/a", true)
		add := func() error { return ann.Command(t.Context(), Order{Verb: "add", N: 1}) }
		inTheLastTick := inBackground(add)
		pass(time.Second)
		inBetween := inBackground(add)
		pass(time.Second)
		d.disk.mend()
		wantError(t, <-inTheLastTick, rolledBack)
		wantError(t, <-inBetween, client.Error{Code: "left"})
		pass(time.Second)
		must(t, add())
		wantEqual(t, "the tally", tally(ann.View()), 1)
	})
}

func TestHeldInputGoesOnInTheRestoredWorld(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		must(t, ann.Input(motion.Steering{Y: 1}))
		wantError(t, ann.Command(t.Context(), Order{Verb: "exit"}), rolledBack)
		pass(time.Second)
		wantEqual(t, "the player moves", stride(ann, ann.View().Self()).Y > 0, true)
	})
}

func TestPlayersOfAStoppedWorldTakeTheirCharactersElsewhere(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		failThrice(t, ann)
		wantError(t, ending(t, ann), client.Error{Code: "crashed", Reason: "keeps failing"})
		d.log.await(t, "failed three times", "world=depot/a")
		wantItems(t, "elsewhere", held(d.login(ann.Token(), "depot/b")), 1)
	})
}

func TestMatchResumesAfterARestartAndIsDeletedWhenItCloses(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("yard/played", 1)
		d.settle(ann, Deal{Verb: "drop", Serial: 1})
		d.guestWith("yard/deserted")
		d = d.restart()
		ann = d.login(ann.Token(), "yard/played")
		wantItems(t, "in the match", lying(ann), 1)
		wantEqual(t, "starts", d.diary.count("start"), 0)
		pass(41 * time.Second) // the grace, and then the lingering
		wantEqual(t, "matches saved once one has lingered", d.saved("yard"), "played")
		d.do(ann, Order{Verb: "close"})
		pass(time.Second)
		wantEqual(t, "matches saved once the other has closed", d.saved("yard"), "")
		wantItems(t, "in a new match of that name", lying(d.login(ann.Token(), "yard/played")))
	})
}

func TestMatchThatFailsWithNobodyInItIsStillDeleted(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.guestWith("yard/a").Close()
		pass(time.Second)
		d.doomed.Store("yard/a", true)
		pass(22 * time.Second) // it fails in the tick that would close it, and lingers again
		d.log.await(t, "world failed")
		wantEqual(t, "matches saved", d.saved("yard"), "")
	})
}

func TestWorldThatFailsAsItsLastPlayerQuitsStillLetsGoOfThem(t *testing.T) {
	for _, world := range []string{"yard/a", "depot/a"} {
		inTown(t, func(t *testing.T, w *town) {
			ann := w.guestWith(world, 1)
			pass(time.Millisecond)
			w.doomed.Store(world, true)
			ann.Close()
			pass(time.Minute)
			wantEqual(t, "leaves after the one that was rolled back", w.diary.count("leave", "dropped"), 1)
			wantEqual(t, "matches saved", w.saved("yard"), "")
		})
	}
}

func TestMatchIsNotTakenForDesertedWhileItWaitsToBeLoaded(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("yard/a", 1)
		d.settle(ann, Deal{Verb: "drop", Serial: 1})
		d = d.restart()
		d.disk.hang("World")
		d.start()
		pass(15 * time.Second)
		d.disk.mend()
		pass(5 * time.Second)
		wantItems(t, "in the match", lying(d.login(ann.Token(), "yard/a")), 1)
	})
}

func TestPersistentWorldClosedWhenEmptyComesBack(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.settle(ann, Deal{Verb: "drop", Serial: 1})
		ann.Close()
		pass(11 * time.Second)
		d.wantNoWorldRunning()
		wantItems(t, "in the world", lying(d.login("", "depot/a")), 1)
		wantEqual(t, "starts", d.diary.count("start"), 1)
	})
}

func TestWorldReopenedWhileItsLastSaveIsInFlightStartsFromThatSave(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.disk.hang("Commit")
		d.settle(ann, HastyDeal{Verb: "drop", Serial: 1})
		inBackground(func() error { return ann.Command(t.Context(), Order{Verb: "close"}) })
		pass(time.Second)
		time.AfterFunc(3*time.Second, d.disk.mend)
		wantItems(t, "in the world", lying(d.login("", "depot/a")), 1)
	})
}

func TestIdThatWasShownIsNotGivenOutAgainAfterARollbackOrACrash(t *testing.T) {
	for _, world := range []string{"depot/a", "yard/a", "lobby/a"} {
		inDepot(t, func(t *testing.T, d *depot) {
			var last sim.Entity
			admit := func(after string) {
				t.Helper()
				if self := d.login("", world).View().Self(); self > last {
					last = self
				} else {
					t.Errorf("in %s after %s, the id %d followed %d", world, after, self, last)
				}
			}
			admit("the start")
			d.doomed.Store(world, true)
			d.log.await(t, "world failed")
			d.disk.fail("Commit")
			admit("a rollback")
			d = d.crash()
			admit("a crash")
		})
	}
}
