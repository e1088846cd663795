package integration_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/journalfile"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	// Roll is a command that throws the dice, and keeps what they show in a Transient component.
	Roll struct{}
	Dice struct{ Shows, Times int32 }
)

var hub = tick.WorldID{Kind: "depot", Key: "hub"}

// casino gives a town dice. The bias stands for what differs between two builds.
func casino(w *town, bias func() int32) *town {
	w.rules.Types = append(w.rules.Types, sim.Command[Roll]("roll"), sim.Component[Dice]("dice", sim.Replicated, sim.Transient))
	w.handle(sim.OnCommand(func(world *sim.World, e sim.Entity, _ Roll) error {
		world.Add(e, Dice{world.Rand().Int32N(1<<30) + bias(), sim.Col[Dice](world).Get(e).Times + 1})
		return nil
	}))
	return w
}

func fair() int32 { return 0 }

func diceOf(p player) Dice {
	dice, _ := client.Get[Dice](p.View(), p.View().Self())
	return dice
}

// settledIn has a player enter a world, and then has the store commit nothing more.
func (w *town) settledIn(world string) player {
	p := w.enter(world)
	w.settle(p.Client, Deal{Verb: "make", Serial: 1})
	pass(time.Second)
	w.disk.fail("Commit")
	return p
}

// resume starts a successor, and gives the clients time to come back.
func (w *town) resume() *town {
	w.start()
	pass(5 * time.Second)
	return w
}

func (w *town) journalPath() string { return filepath.Join(w.options.Data, journalfile.Name) }

func (w *town) journalOf(name tick.WorldID) []store.JournalEntry {
	w.t.Helper()
	entries, err := w.disk.Journal(w.t.Context(), name)
	must(w.t, err)
	return entries
}

func TestCrashLosesNoAnsweredCommandNorTransientValueAndIsNoRollback(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := casino(w, fair).settledIn("depot/hub")
		w.settle(ann.Client, HastyDeal{Verb: "make", Serial: 2})
		w.settle(ann.Client, Roll{})
		before := diceOf(ann)

		w = casino(w.follow(w.crash()), fair).resume()
		w.log.await(t, "recovered from its journal", "world=depot/hub", "commands=2")
		wantItems(t, "afterwards", held(ann.Client), 1, 2)
		wantEqual(t, "the Transient value", diceOf(ann), before)
		wantEqual(t, "told of a rollback", ann.View().RolledBack(), false)
		wantEqual(t, "joins", w.diary.count("join"), 0)

		w = casino(w.follow(w.restart()), fair)
		_, err := os.Stat(w.journalPath())
		wantEqual(t, "a clean stop leaves no journal", os.IsNotExist(err), true)
		w.resume()
		wantEqual(t, "the Transient value after a clean stop", diceOf(ann), Dice{})
	})
}

func TestCrashKeepsMovementThatNoSaveHad(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.enter("depot/hub")
		pass(2 * time.Second)
		commits := w.disk.commits.Load()
		must(t, ann.Input(motion.Steering{X: 1}))
		pass(25 * time.Second) // This takes in two checkpoints.
		wantEqual(t, "commits for a walk", w.disk.commits.Load()-commits, 0)
		must(t, ann.Input(motion.Steering{}))
		pass(time.Second)
		before, _ := client.Get[sim.Position](ann.View(), ann.View().Self())
		if entries := len(w.journalOf(hub)); entries > 60 {
			t.Errorf("the journal has %d entries, so it keeps what its checkpoint has replaced", entries)
		}

		w.follow(w.crash()).resume()
		after, _ := client.Get[sim.Position](ann.View(), ann.View().Self())
		wantEqual(t, "whether the player had walked", before.X > 7000, true)
		wantEqual(t, "the position", after, before)
	})
}

func TestCommandIsAnsweredOnlyOnceTheJournalOrASaveHasIt(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.settledIn("depot/hub")
		w.disk.hang("WriteJournals")
		first := inBackground(func() error { return ann.Command(t.Context(), Order{Verb: "add", N: 1}) })
		pass(200 * time.Millisecond)
		refused := inBackground(func() error { return ann.Command(t.Context(), Order{Verb: "no such"}) })
		pass(200 * time.Millisecond)
		wantEqual(t, "the tally that is shown meanwhile", tally(ann.View()), 1)
		wantEqual(t, "answers before the write", len(first)+len(refused), 0)
		w.disk.mend()
		must(t, <-first)
		wantError(t, <-refused, client.Error{Code: "rejected", Reason: "no such verb"})
	})
}

func TestLocalJournalAddsNoTickToAnAnswer(t *testing.T) {
	var took [2]time.Duration
	for i, without := range []bool{false, true} {
		inTown(t, func(t *testing.T, w *town) {
			w.options.NoJournal = without
			ann := w.settledIn("depot/hub")
			pass(time.Second/2 - time.Since(time.Now().Truncate(time.Second/2)) + time.Millisecond)
			began := time.Now()
			w.do(ann.Client, Order{Verb: "add", N: 1})
			took[i] = time.Since(began).Round(time.Millisecond)
		})
	}
	wantEqual(t, "the time with a journal", took[0], took[1])
}

func TestCommandsWaitForSavesWhileTheJournalCannotBeWritten(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.settledIn("depot/hub")
		w.disk.mend()
		w.disk.fail("WriteJournals")
		for range 3 {
			began := time.Now()
			w.do(ann.Client, Order{Verb: "add", N: 1})
			wantEqual(t, "whether the answer was quick", time.Since(began) < 200*time.Millisecond, true)
		}
		w.log.await(t, "journal cannot be written", errDisk.Error())
		w.disk.mend()
		pass(3 * time.Second)
		w.disk.fail("Commit")
		w.do(ann.Client, Order{Verb: "add", N: 1})
		w.follow(w.crash()).resume()
		wantEqual(t, "the tally", tally(ann.View()), 4)
	})
}

func TestReplayRebuildsAnUncommittedPostOnceAndSendsNoPlainPostAgain(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.settledIn("depot/hub")
		w.settle(ann.Client, HastyDeal{Verb: "write", To: "lobby/a"})
		w.settle(ann.Client, HastyDeal{Verb: "send", To: "depot/far", Serial: 1})
		w.diary.await(t, "note lobby/a")

		w = w.follow(w.crash()).resume()
		wantItems(t, "the sender's", held(ann.Client))
		wantItems(t, "at the addressee", lying(w.login("", "depot/far")), 1)
		wantEqual(t, "plain posts after the crash", w.diary.count("note"), 0)
	})
}

func TestPlayerWhoseLeavingWasOnlyInTheJournalComesBackWithWhatTheyHadThen(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.settledIn("depot/hub")
		w.settle(ann.Client, HastyDeal{Verb: "drop", Serial: 1})
		token := ann.Token()
		ann.Close()
		pass(time.Second)

		// The login reads the character while the store still says that it is in the world, with the item.
		w = w.follow(w.crash())
		w.disk.hang("Commit")
		time.AfterFunc(time.Second, w.disk.mend)
		back := w.login(token, "depot/hub")
		wantItems(t, "the player's", held(back))
		wantItems(t, "on the ground", lying(back), 1)
		w.settle(back, Deal{Verb: "take", Serial: 1})
	})
}

func TestJournalIsNotReplayedPastAJoinThatNoSaveHas(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.settledIn("depot/hub")
		w.do(ann.Client, Order{Verb: "add", N: 1})
		bob := w.login("", "depot/hub")
		answer := inBackground(func() error { return bob.Command(t.Context(), HastyDeal{Verb: "make", Serial: 2}) })
		pass(time.Second)
		wantEqual(t, "answers before the join is saved", len(answer), 0)

		w.follow(w.crash()).resume()
		wantEqual(t, "the tally", tally(ann.View()), 1)
		wantEqual(t, "players", guestsIn(ann.Client), 1)
	})
}

func TestTravelThatACrashLeftUnansweredFails(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		onFailure := func(w *town) *town {
			w.handle(sim.OnTravelFailed(func(_ *sim.World, party []sim.Entity, why error) { w.diary.note("stays:", why.Error()) }))
			return w
		}
		ann := onFailure(w).settledIn("depot/hub")
		w.disk.set("WriteJournals", func(_ context.Context, _ store.Change, call func() error) error {
			if w.diary.count("leave") > 0 {
				return errDisk // The tick that lets the player go is lost.
			}
			return call()
		})
		w.wish(ann, Wish{Verb: "travel", Text: "booth/a"})

		w = onFailure(w.follow(w.crash())).resume()
		wantEqual(t, "failures", w.diary.count("stays: the server was restarted"), 1)
		wantEqual(t, "the world", ann.where(), "depot/hub")
		w.wish(ann, Wish{Verb: "travel", Text: "depot/far"})
		pass(time.Second)
		wantEqual(t, "the world after another travel", ann.where(), "depot/far")
	})
}

func TestJournalThatComesOutDifferentlyIsKeptAndTheWorldGoesBackWithOtherDice(t *testing.T) {
	for name, next := range map[string]func(*town) *town{
		"came out differently": func(w *town) *town { return casino(w, func() int32 { return 1 }) },
		"types have changed": func(w *town) *town {
			w.rules.Types = append(w.rules.Types, sim.Component[struct{ N int32 }]("added"))
			return casino(w, fair)
		},
		"runtime.Goexit": func(w *town) *town {
			var exited atomic.Bool
			return casino(w, func() int32 {
				if !exited.Swap(true) {
					runtime.Goexit()
				}
				return 0
			})
		},
	} {
		inTown(t, func(t *testing.T, w *town) {
			ann, rules := casino(w, fair).settledIn("depot/hub"), w.rules
			w.settle(ann.Client, HastyDeal{Verb: "drop", Serial: 1})
			w.settle(ann.Client, Roll{})
			seen := diceOf(ann).Shows

			w = next(w.follow(w.crash())).resume()
			line := w.log.await(t, "level=ERROR", "goes back to its last save", "world=depot/hub", name)
			wantEqual(t, "told of the rollback", ann.View().RolledBack(), true)
			wantItems(t, "the player's", held(ann.Client), 1)
			wantItems(t, "on the ground", lying(ann.Client))
			w.settle(ann.Client, Roll{})
			if again := diceOf(ann).Shows; again == seen || again == seen+1 {
				t.Errorf("%s: the dice show %d again", name, seen)
			}

			_, kept, _ := strings.Cut(strings.TrimSpace(line), "kept=")
			status, stdout, stderr := runReplayLine(t, rules, "replay", kept)
			wantEqual(t, "the status of a replay by the old build: "+stdout+stderr, status, 0)
			status, _, stderr = runReplayLine(t, casino(newTown(newDepot(newPipedStage(t)), &atomic.Pointer[stage]{}), func() int32 { return 1 }).rules, "replay", kept)
			wantEqual(t, "the status of a replay by a biased one", status, 1)
			wantText(t, stderr, "differs from the recording")
		})
	}
}

func TestTornJournalPlaysUpToTheTearAndOnlyWhoLostACommandIsTold(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		bob := w.enter("depot/hub")
		ann := w.settledIn("depot/hub")
		w.do(bob.Client, Order{Verb: "add", N: 1})
		w.do(ann.Client, Order{Verb: "add", N: 1})
		whole, err := os.Stat(w.journalPath())
		must(t, err)
		w.do(ann.Client, Order{Verb: "add", N: 10})

		w = w.follow(w.crash())
		must(t, os.Truncate(w.journalPath(), whole.Size()+5))
		w.resume()
		w.log.await(t, "recovered from its journal", "commands=2")
		wantEqual(t, "the tally", tally(ann.View()), 1)
		wantEqual(t, "told of a rollback", ann.View().RolledBack(), true)
		wantEqual(t, "the other is told", bob.View().RolledBack(), false)
	})
}

func TestJournalWhoseReplaysKeepEndingTheServerIsGivenUp(t *testing.T) {
	for attempts, want := range map[int64]int32{4: 1, 5: 0} {
		inTown(t, func(t *testing.T, w *town) {
			ann := w.settledIn("depot/hub")
			w.do(ann.Client, Order{Verb: "add", N: 1})
			w.disk.fail("WriteJournals")
			entries := w.journalOf(hub)
			for i := range attempts {
				attempt := store.JournalEntry{Number: entries[len(entries)-1].Number + 1 + i, Data: recording.AttemptEntry(0)}
				must(t, w.disk.Store.WriteJournals(t.Context(), []store.JournalChange{{World: hub, JournalEntry: attempt}}))
			}
			w = w.follow(w.crash()).resume()
			wantEqual(t, "the tally", tally(ann.View()), want)
			wantEqual(t, "fallbacks", w.log.count("5 earlier replays of it did not end"), 1-int(want))
		})
	}
}

func TestJournalIsNotReplayedOnAnOlderCopyOfTheStore(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.enter("depot/hub")
		w.settle(ann.Client, Deal{Verb: "make", Serial: 1})
		pass(time.Second)
		backup := filepath.Join(t.TempDir(), "backup.db")
		status, _, stderr := runReplayLine(t, w.rules, "backup", "--data", w.options.Data, backup)
		wantEqual(t, "the status of the backup: "+stderr, status, 0)
		w.settle(ann.Client, Deal{Verb: "make", Serial: 2})
		w.do(ann.Client, Order{Verb: "add", N: 1})

		w = w.follow(w.crash())
		must(t, os.Rename(backup, filepath.Join(w.options.Data, "orrery.db")))
		w.resume()
		w.log.await(t, "goes back to its last save", "lacks a save that it had committed")
		wantItems(t, "as in the backup", held(ann.Client), 1)
	})
}

func TestErasedPlayerIsInNoJournalAndTheOthersStillLoseNothing(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann, bob := w.enter("depot/hub"), w.enter("depot/hub")
		w.do(bob.Client, Order{Verb: "add", N: 1})
		pass(time.Second)
		isInJournal := func() bool {
			data, err := os.ReadFile(w.journalPath())
			must(t, err)
			return bytes.Contains(data, []byte(bob.id()))
		}
		wantEqual(t, "in the journal beforehand", isInJournal(), true)
		must(t, w.server.Erase(t.Context(), bob.Player()))
		wantEqual(t, "in the journal afterwards", isInJournal(), false)

		w.disk.fail("Commit")
		w.do(ann.Client, Order{Verb: "add", N: 1})
		w.follow(w.crash()).resume()
		wantEqual(t, "the other's tally", tally(ann.View()), 1)
	})
}

func TestWorldThatIsStoppedHasItsAnsweredCommandsSaved(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.enter("depot/hub")
		for range 3 {
			pass(time.Second - time.Since(time.Now().Truncate(time.Second)) + 1100*time.Millisecond)
			w.do(ann.Client, Order{Verb: "add", N: 1})
			w.doomed.Store("depot/hub", true)
		}
		w.log.await(t, "failed three times")
		pass(time.Second)
		wantEqual(t, "entries in its journal", len(w.journalOf(hub)), 0)
		wantEqual(t, "the tally", tally(w.login(ann.Token(), "depot/b").View()), 3)
	})
}

func TestDurableCommandThatMovesSomethingElseIsSavedWhole(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		type Shove struct{}
		shoving := func(w *town) *town {
			w.rules.Types = append(w.rules.Types, sim.Command[Shove]("shove", sim.Durable))
			w.handle(
				sim.OnStart(func(world *sim.World) { world.Spawn(Item{7}, sim.Position{}) }),
				sim.OnCommand(func(world *sim.World, _ sim.Entity, _ Shove) error {
					for e := range sim.Join(sim.Col[Item](world)) {
						sim.Col[sim.Position](world).Mut(e).X++
					}
					return nil
				}))
			return w
		}
		ann := shoving(w).enter("depot/hub")
		pass(2 * time.Second)
		w.settle(ann.Client, Shove{})

		w = shoving(w.follow(w.crash()))
		must(t, os.Remove(w.journalPath()))
		w.resume()
		wantItems(t, "on the ground", lying(ann.Client), 7)
		for e := range client.All[Item](ann.View()) {
			at, _ := client.Get[sim.Position](ann.View(), e)
			wantEqual(t, "the position", at.X, 1)
		}
	})
}

func TestDowngradeSaysThatItWouldDropTheJournalsOfACrash(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		older := w.rules
		w.rules.Types = append(slices.Clone(w.rules.Types), sim.Resource[struct{ N int32 }]("added"))
		w.do(w.settledIn("depot/hub").Client, Order{Verb: "add", N: 1})
		w.crash()
		_, stdout, _ := runReplayLine(t, older, "downgrade", "--data", w.options.Data)
		wantText(t, stdout, "drops the journals", "there are 1", "start the build that crashed")
	})
}

func TestErasureWaitsForAnIdleWorldWhoseJournalWasInterrupted(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann, bob := w.enter("depot/hub"), w.enter("depot/hub")
		ann.Close()
		w.wish(bob, Wish{Verb: "pause", Text: "on"})
		pass(time.Second)
		w.disk.fail("WriteJournals")
		w.do(bob.Client, Order{Verb: "add", N: 1})
		w.log.await(t, "journal cannot be written")
		pass(200 * time.Millisecond)
		w.disk.mend()
		must(t, w.server.Erase(t.Context(), ann.Player()))
		data, err := os.ReadFile(w.journalPath())
		must(t, err)
		wantEqual(t, "in the journal", bytes.Contains(data, []byte(ann.id())), false)
	})
}
