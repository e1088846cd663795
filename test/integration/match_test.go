package integration_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

func (w *town) hearVerdicts() {
	w.options.Listeners = []orrery.Listener{orrery.Listen(func(_ context.Context, world sim.WorldID, v Verdict) error {
		w.diary.note("verdict", world.String(), v.Winner)
		return nil
	})}
}

// finish has ann win a duel, and wants all that should follow.
func (w *town) finish(ann, bob player) {
	w.t.Helper()
	match, told := ann.where(), newJournal()
	client.OnMessage(bob.Client, func(_ sim.Entity, v Verdict) { told.note(v.Winner) })
	w.wish(ann, Wish{Verb: "win", Text: "ann"})
	pass(2 * time.Second)
	wantEqual(w.t, "what the loser was told", told.String(), "ann\n")
	wantEqual(w.t, "results heard", w.diary.count("verdict", match, "ann"), 1)
	wantEqual(w.t, "where they are", ann.where()+" "+bob.where(), "depot/hub depot/hub")
	wantEqual(w.t, "matches saved", w.saved("yard"), "")
}

func TestPlayersGoFromTheHubToAMatchAndHomeOnOneConnectionWithWhatTheyWon(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.hearVerdicts()
		ann, bob := w.duel()
		w.settle(ann.Client, HastyDeal{Verb: "make", Serial: 1})
		w.finish(ann, bob)
		wantItems(t, "at home", held(ann.Client), 1)
		wantEqual(t, "connections", len(ann.wires), 1)
	})
}

func TestFullHubTakesBackThoseWhoComeHome(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.rules.Worlds[0].MaxPlayers = 2
		w.hearVerdicts()
		ann, bob := w.duel()
		w.enter("depot/hub")
		w.enter("depot/hub")
		w.finish(ann, bob)
		wantEqual(t, "players in the hub", guestsIn(ann.Client), 4)
	})
}

func TestMatchGoesOnWithNothingLostAfterAShutdown(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann, bob := w.duel()
		match, self := ann.where(), ann.View().Self()
		w.do(ann.Client, Order{Verb: "add", N: 1})
		before := w
		w = w.follow(w.restart())
		w.hearVerdicts()
		w.start()
		w.do(ann.Client, Order{Verb: "add", N: 10})
		pass(5 * time.Second)
		for _, p := range []player{ann, bob} {
			wantEqual(t, "the world", p.where(), match)
			wantEqual(t, "told of a rollback", p.View().RolledBack(), false)
		}
		wantEqual(t, "the entity", ann.View().Self(), self)
		wantEqual(t, "the tally", tally(ann.View()), 11)
		wantEqual(t, "leaves and joins for the restart", before.diary.count("leave", match)+w.diary.count("join"), 0)
		w.finish(ann, bob)
	})
}

func TestMatchWithNoJournalGoesOnFromItsLastSaveAfterACrashAndItsClientsAreTold(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.options.NoJournal = true
		ann, bob := w.duel()
		match := ann.where()
		w.settle(ann.Client, Deal{Verb: "make", Serial: 1})
		w.disk.fail("Commit")
		w.settle(ann.Client, HastyDeal{Verb: "make", Serial: 2})
		w = w.follow(w.crash())
		w.hearVerdicts()
		w.start()
		pass(5 * time.Second)
		for _, p := range []player{ann, bob} {
			wantEqual(t, "the world", p.where(), match)
			wantEqual(t, "told of a rollback", p.View().RolledBack(), true)
		}
		wantItems(t, "afterwards", held(ann.Client), 1)
		w.finish(ann, bob)
	})
}

func TestOfPartiesOfThreeTwoTwoAndFiveTheTwosPlayTheThreeWaitsAndTheFiveIsRefused(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		var parties [][]player
		for _, size := range []int32{3, 2, 2, 5} {
			var party []player
			for range size {
				party = append(party, w.enter("depot/hub"))
			}
			if err := party[0].Command(t.Context(), Wish{"queue", "four", size}); size == 5 {
				wantError(t, err, client.Error{Code: "rejected", Reason: "at most 4"})
			} else {
				must(t, err)
			}
			parties = append(parties, party)
		}
		pass(5 * time.Second)
		match := parties[1][0].where()
		wantEqual(t, "players in the match", guestsIn(parties[1][0].Client), 4)
		for i, want := range []string{"depot/hub true", match + " false", match + " false", "depot/hub false"} {
			for _, p := range parties[i] {
				_, queued := client.Get[sim.Queued](p.View(), p.View().Self())
				wantEqual(t, fmt.Sprint("where party ", i, " is, and whether it waits"), fmt.Sprint(p.where(), " ", queued), want)
			}
		}
	})
}

func TestMatcherThatPanicsIsLoggedAndHoldsUpNoOtherQueue(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.rules.Queues[1].Match = func([]sim.Ticket) [][]int { panic("boom") }
		w.wish(w.enter("depot/hub"), Wish{Verb: "queue", Text: "four"})
		w.duel()
		w.log.await(t, "level=ERROR", "queue=four", "boom")
	})
}

func TestClientAHundredFramesBehindLearnsTheResultAndThenTheChangeOfWorld(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		slow := w.dial()
		slow.send(wire.Marshal(&wire.Hello{Protocol: wire.Version, Session: 1, Params: map[string]string{"key": "hub"}}))
		expect[*wire.Welcome](slow)
		expect[*wire.Enter](slow)
		ann := w.enter("depot/hub")
		w.wish(ann, Wish{Verb: "everyone", Text: "two"})
		match := expect[*wire.Enter](slow)
		pass(time.Second)
		wantFullRate(t, ann.Client, 4)
		w.wish(ann, Wish{Verb: "win", Text: "the winner's name"})
		pass(time.Second)
		updates, next := slow.untilControl()
		wantText(t, updates, "the winner's name")
		if home, ok := next.(*wire.Enter); !ok || home.Key != "hub" || home.Epoch <= match.Epoch {
			t.Errorf("got %#v, want to enter the hub", next)
		}
	})
}

func TestSpectatorWatchesAMatchWithNoBodyAndNoSay(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.rules.Worlds[1].MaxSpectators = 1
		ann, _ := w.duel()
		fan, err := w.tryEnter(ann.where(), client.Options{Spectator: true})
		must(t, err)
		wantEqual(t, "bodies that the spectator sees", guestsIn(fan.Client), 2)
		wantError(t, fan.Command(t.Context(), Wish{Verb: "win"}), client.Error{Code: "rejected", Reason: "spectator"})
		_, err = w.tryEnter(ann.where(), client.Options{Spectator: true})
		wantError(t, err, client.Error{Code: "full", Reason: "spectator", Retry: true})
	})
}

func TestPostsDoNotReopenAMatchThatIsOver(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.hearVerdicts()
		ann, bob := w.duel()
		match := ann.where()
		must(t, w.server.Post(t.Context(), worldID(match), Note{"in time"}))
		w.diary.await(t, "in time")
		w.finish(ann, bob)
		for _, event := range []any{Note{"late"}, Parcel{1}} {
			wantText(t, fmt.Sprint(w.server.Post(t.Context(), worldID(match), event)), "no such world")
		}
		w.settle(ann.Client, Deal{Verb: "make", Serial: 2})
		w.settle(ann.Client, Deal{Verb: "send", To: match, Serial: 2})
		w.settle(ann.Client, Deal{Verb: "write", To: match})
		pass(time.Second)
		wantEqual(t, "times that it has started", w.diary.count("start", match), 1)
		w.log.await(t, "a post is parked", "no such world")
		wantEqual(t, "posts kept", w.waiting(parkedPosts), 1)
	})
}
