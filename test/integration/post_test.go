package integration_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

func TestPostToACharacterArrivesOncePresentOrNot(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := d.guestWith("depot/a"), d.guestWith("depot/b", 2, 4)
		must(t, d.server.PostTo(t.Context(), ann.Player(), Parcel{1}))
		d.settle(bob, Deal{Verb: "give", To: string(ann.Player()), Serial: 2})
		pass(time.Second)
		wantItems(t, "while present", held(ann), 1, 2)

		ann = d.login(ann.Token(), "lobby/0")
		must(t, d.server.PostTo(t.Context(), ann.Player(), Parcel{3}))
		ann.Close()
		d.settle(bob, Deal{Verb: "give", To: string(ann.Player()), Serial: 4})
		for range 2 {
			d = d.crash()
			ann = d.login(ann.Token(), "yard/c")
			pass(time.Second)
			wantItems(t, "after coming back", held(ann), 1, 2, 3, 4)
		}
	})
}

func TestPostThatCouldNeverBeHandledIsRefused(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.start()
		ctx := t.Context()
		for want, err := range map[string]error{
			"is nil":               d.server.Post(ctx, worldID("depot/a"), nil),
			"not a declared event": d.server.Post(ctx, worldID("depot/a"), Item{}),
			`"moon"`:               d.server.Post(ctx, worldID("moon/a"), Parcel{}),
			"no sim.OnPost":        d.server.Post(ctx, worldID("lobby/a"), Parcel{}),
			"a player's id":        d.server.PostTo(ctx, "", Parcel{}),
			"canceled":             d.server.Post(ended(t), worldID("depot/a"), Parcel{}),
		} {
			wantText(t, fmt.Sprint(err), want)
		}
		pass(time.Second)
		wantEqual(t, "commits", d.disk.commits.Load(), 0)
	})
}

func TestPlainPostOpensItsWorldAndNeedsNoSave(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a")
		d.disk.hang("Commit")
		d.settle(ann, HastyDeal{Verb: "write", To: "lobby/b"})
		must(t, d.server.Post(t.Context(), sim.WorldID{}, Note{"outside"}))
		d.diary.await(t, "note lobby/b hello")
		d.diary.await(t, "note depot/0 outside")
	})
}

func TestPlainPostsBeyondTheLimitAreRefusedUntilTheWorldCatchesUp(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := d.guestWith("depot/a"), d.guestWith("depot/b")
		d.stick(ann)
		for range 4096 {
			must(t, d.server.Post(t.Context(), worldID("depot/a"), Note{"queued"}))
		}
		wantText(t, fmt.Sprint(d.server.Post(t.Context(), worldID("depot/a"), Note{})), "too many posts", "depot/a")
		d.settle(bob, HastyDeal{Verb: "write", To: "depot/a"})
		d.log.await(t, "a post was lost", "world=depot/b", "too many posts")
		d.unstick <- struct{}{}
		pass(time.Second)
		wantEqual(t, "posts handled", d.diary.count("note depot/a"), 4096)
		must(t, d.server.Post(t.Context(), worldID("depot/a"), Note{}))
	})
}

func TestMoreStoredPostsThanOneFetchAllArriveOnceAndInOrder(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("lobby/0")
		var want []string
		for serial := range int32(300) {
			must(t, d.server.PostTo(t.Context(), ann.Player(), Parcel{serial}))
			want = append(want, fmt.Sprintln("unpacked depot/a", serial))
		}
		d.login(ann.Token(), "depot/a")
		pass(time.Second)
		wantEqual(t, "all came in order", slices.Equal(d.diary.find("unpacked"), want), true)
	})
}

func TestWorldThatClosesInItsFirstTickStillTakesItsPostsAndStaysClosed(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		kind := &d.rules.Worlds[0]
		kind.Systems = []sim.System{func(w *sim.World) { w.Close("over") }}
		d.start()
		d.disk.set("Posts", func(_ context.Context, _ store.Change, call func() error) error {
			time.Sleep(50 * time.Millisecond)
			return call()
		})
		must(t, d.server.Post(t.Context(), worldID("depot/a"), Parcel{1}))
		pass(time.Second)
		wantEqual(t, "times handled", d.diary.count("unpacked"), 1)
		d.wantNoWorldRunning()
	})
}

func TestPostsForAWorldThatCouldNotBeReadArriveOnceItCan(t *testing.T) {
	for _, method := range []string{"World", "Posts"} {
		inDepot(t, func(t *testing.T, d *depot) {
			d.start()
			d.disk.fail(method)
			must(t, d.server.Post(t.Context(), worldID("depot/a"), Parcel{1}))
			pass(15 * time.Second)
			d.wantNoWorldRunning()
			d.disk.mend()
			pass(time.Minute)
			wantEqual(t, "times handled after a fault in "+method, d.diary.count("unpacked"), 1)
		})
	}
}

var parkedPosts = tick.Address{Player: tick.Parked.Player}

func TestPostOutlastsAWorldThatFailsByItself(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		var broken atomic.Bool
		broken.Store(true)
		d.rules.Worlds[0].Systems = []sim.System{func(*sim.World) {
			if broken.Load() {
				runtime.Goexit()
			}
		}}
		d.start()
		must(t, d.server.Post(t.Context(), worldID("depot/a"), Parcel{1}))
		d.log.await(t, "world failed three times")
		broken.Store(false)
		pass(7 * time.Minute)
		ann := d.login("", "depot/a")
		pass(time.Second)
		wantItems(t, "once it runs", lying(ann), 1)
	})
}

func TestPostToAStoppedWorldArrivesWhenItMayRunAgain(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a")
		failThrice(t, ann)
		must(t, d.server.Post(t.Context(), worldID("depot/a"), Parcel{1}))
		d.log.await(t, "posts wait", "keeps failing")
		pass(7 * time.Minute)
		wantEqual(t, "times handled", d.diary.count("unpacked"), 1)
	})
}

func TestItemPostedToAnotherWorldExistsOnceWhateverFailsAtEachStep(t *testing.T) {
	steps := []string{"sending", "before the sender's commit", "after the sender's commit",
		"receiving", "before the receiver's commit", "after the receiver's commit"}
	for _, victim := range []string{"depot/a", "depot/b", "server"} {
		for _, step := range steps {
			t.Run(victim+"/"+step, func(t *testing.T) {
				inDepot(t, func(t *testing.T, d *depot) { postThroughAFailure(t, d, victim, step) })
			})
		}
	}
}

func postThroughAFailure(t *testing.T, d *depot, victim, step string) {
	var strike sync.Once
	reach := func(at string) (struck bool) {
		if at == step {
			strike.Do(func() {
				struck = true
				if victim == "server" {
					d.disk.fail("Commit")
				}
				d.doomed.Store(victim, true)
				d.diary.note("struck")
			})
		}
		return struck
	}
	// dies keeps a commit waiting while a world fails.
	dies := func(at string) bool {
		struck := reach(at)
		if struck {
			time.Sleep(100 * time.Millisecond)
		}
		return struck && victim == "server"
	}
	d.witness = func(at string) { reach(at) }
	ann, bob := d.guestWith("depot/a", 1), d.guestWith("depot/b")
	d.disk.set("Commit", func(_ context.Context, change store.Change, call func() error) error {
		whose := "nobody's"
		if len(change.Posts) > 0 {
			whose = "the sender's"
		} else if len(change.Taken) > 0 {
			whose = "the receiver's"
		}
		if dies("before " + whose + " commit") {
			return errDisk
		}
		if err := call(); err != nil || !dies("after "+whose+" commit") {
			return err
		}
		return errDisk
	})

	answer := ann.Command(briefly(t), Deal{Verb: "send", To: "depot/b", Serial: 1})
	d.diary.await(t, "struck")
	pass(time.Second)
	check := func(ann, bob *client.Client) {
		pass(time.Second)
		wantItems(t, "in both worlds", slices.Concat(held(ann), lying(ann), lying(bob)), 1)
		if answer == nil {
			wantItems(t, "at the receiver, since the sender was answered", lying(bob), 1)
		}
	}
	if victim != "server" {
		wantEqual(t, "failures", d.log.count("world failed", victim), 1)
		check(ann, bob)
	}
	d = d.crash()
	check(d.login(ann.Token(), "depot/a"), d.login(bob.Token(), "depot/b"))
}

func TestPlainPostThatAFailedWorldNeverReadReachesItsNextRun(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.stick(d.guestWith("depot/a"))
		must(t, d.server.Post(t.Context(), worldID("depot/a"), Note{"unread"}))
		d.diary.await(t, "note depot/a unread")
	})
}

func TestPlainPostToAWorldThatCannotBeOpenedIsReported(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a")
		d.disk.fail("World")
		d.settle(ann, HastyDeal{Verb: "write", To: "depot/b"})
		d.log.await(t, "made a mistake", "note to depot/b did not arrive")
	})
}

func TestPlainPostOfTheLastTickArrivesAfterTheRestart(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		lobby := &d.rules.Worlds[3]
		lobby.Handlers = append(lobby.Handlers, sim.OnLeave(func(w *sim.World, _ sim.Entity, _ sim.LeaveReason) {
			sim.Post(w, worldID("depot/a"), Note{"farewell"})
		}))
		d.guestWith("lobby/a")
		d = d.restart()
		d.start()
		d.diary.await(t, "note depot/a farewell")
	})
}

func TestItemPostedToAWorldOfTheDefaultKindOutlastsItsLinger(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.settle(d.guestWith("depot/a", 1), Deal{Verb: "send", To: "yard/b", Serial: 1})
		pass(time.Minute)
		d = d.restart()
		wantItems(t, "lying there", lying(d.guestWith("yard/b")), 1)
	})
}
