package players_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/sim"
)

func (r *rig) seats() int {
	return r.directory.Seats()
}

func TestOldConnectionThatClosesLateLeavesThePlayerOnTheNew(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	old := ann.line
	ann.connect()
	r.settle()
	r.directory.Drop(old.conn, wire.NewGoodbye(wire.Left, ""))
	r.step(10 * rate)
	ann.command(Mint{1})
	r.settle()
	same(t, "answers", ann.answers, []wire.Code{""})
	same(t, "stays", r.story.stays["ann"], 1)
	same(t, "entity", ann.enters[1].Self, ann.enters[0].Self)
}

func TestTwoLoginsAtOnceGiveOneSeatAndTheLoserAReason(t *testing.T) {
	r := start(t)
	first, second := r.dial("ann", "hub", false), r.dial("ann", "hub", false)
	r.settle()
	same(t, "goodbyes", []wire.Code{first.told(), second.told()}, []wire.Code{wire.Replaced, ""})
	same(t, "seats and players", []int{r.seats(), len(r.room("hub").sim().Players())}, []int{1, 1})
}

func TestDropAtEachStepOfJoiningLeavesNoGhost(t *testing.T) {
	for steps := range 10 {
		r := start(t)
		r.join("bob", "cave")
		ann := r.dial("ann", "cave", false)
		r.step(steps)
		ann.line.drop()
		r.step(8 * rate)
		same(t, "seats and players", []int{r.seats(), len(r.room("cave").sim().Players())}, []int{1, 1})
		same(t, "the next comer's world", r.join("cy", "cave").world(), "cave")
	}
}

func TestLastPlaceGoesToOneOfTwoWhoAskAtOnce(t *testing.T) {
	r := start(t)
	r.join("ann", "cave")
	bob, cy := r.dial("bob", "cave", false), r.dial("cy", "cave", false)
	r.settle()
	same(t, "goodbyes", []wire.Code{bob.told(), cy.told()}, []wire.Code{"", wire.Full})
}

func TestPlayerRoutedToAWorldAsItClosesLandsInALivingOne(t *testing.T) {
	for steps := range 5 {
		r := start(t)
		r.join("ann", "cave")
		bob := r.dial("bob", "cave", false)
		r.step(steps)
		r.room("cave").sim().Close("over")
		r.step(4 * rate)
		r.checkPlaying(bob)
		same(t, "his goodbye", bob.told(), "")
	}
}

func TestLoginWaitsForTheSaveOfALeaving(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.held["commit hub"] = true
	ann.command(Mint{1})
	ann.leave()
	r.settle()
	again := r.join("ann", "cave")
	same(t, "her world before the save", again.world(), "")
	clear(r.held)
	r.step(4 * rate)
	same(t, "her items", len(r.room("cave").sim().Children(sim.Entity(again.enters[0].Self))), 1)
}

func TestClientThatNoWorldTakesIsToldSo(t *testing.T) {
	r := start(t)
	r.held["open hub"] = true
	ann := r.dial("ann", "hub", false)
	r.step(12 * rate)
	same(t, "her goodbye", ann.told(), wire.Busy)
	same(t, "seats", r.seats(), 0)
}

func TestTravellerToAWorldThatCannotBeLoadedComesBackWithTheReason(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.story.unloadable["cave"] = true
	ann.command(Go{Kind: "cave"})
	r.settle()
	same(t, "setbacks", r.story.setbacks, []string{"the world could not be loaded; the server's log says why"})
	same(t, "her world", ann.world(), "hub")
}

func TestTravellerWhoIsRefusedAndCannotGoBackIsRouted(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.join("bob", "cave")
	r.story.barred["cave"], r.held["commit hub"] = true, true
	ann.command(Go{Kind: "cave"})
	r.step(rate)
	r.held["commit hub"], r.held["tick"] = false, true
	r.step(1) // the store now says that she is on her way to the cave
	clear(r.held)
	r.held["open cave"] = true
	r.crash()
	ann.connect()
	r.settle()
	clear(r.held)
	r.settle()
	same(t, "her goodbye", ann.told(), "")
	r.checkPlaying(ann)
}

func TestPlayerWhoIsErasedWhileTheirWorldLoadsLeavesItFirst(t *testing.T) {
	for _, stop := range []func(*rig){(*rig).restart, func(r *rig) { r.room("hub").fail() }} {
		r := start(t)
		r.join("ann", "hub")
		r.held["opened hub"] = true
		stop(r)
		r.step(1)
		var leavers []sim.PlayerID
		r.directory.Lock("ann", nil, func() {
			leavers = r.story.leavers
			r.later("erase", func() {
				_, err := r.saves.Erase(t.Context(), "ann")
				must(t, err)
				r.directory.Unlock("ann")
			})
		})
		r.settle()
		clear(r.held)
		r.settle()
		same(t, "who had left", leavers, []sim.PlayerID{"ann"})
		same(t, "players", r.room("hub").sim().Players(), nil)
	}
}

func TestTravellerDoesNotOverfillAWorldThatIsStillBeingRestored(t *testing.T) {
	r := start(t)
	r.join("ann", "cave")
	r.join("bob", "cave")
	r.held["opened cave"] = true
	r.restart()
	r.join("cy", "hub").command(Go{Kind: "cave"})
	r.step(3)
	clear(r.held)
	r.step(rate)
	same(t, "players", len(r.room("cave").sim().Players()), 2)
	same(t, "setbacks", r.story.setbacks, []string{"the world is full: the most players that it takes is 2"})
}

func TestMatchThatLosesAPlayerOnItsOwnNodeWaitsForNoOtherPart(t *testing.T) {
	r := start(t)
	ann, bob := r.join("ann", "cave"), r.join("bob", "cave")
	r.held["match"] = true
	ann.command(Wait{})
	bob.command(Wait{})
	r.settle()
	cave := r.room("cave").sim()
	cave.Kick(cave.PlayerEntity("bob"), "out")
	r.held["follow"] = true
	r.step(1)
	r.matchmaker.Round()
	clear(r.held)
	r.settle()
	same(t, "what her world was told", r.story.setbacks, []string{"the match was cancelled, since too few of its players came"})
}

func TestMatchWhoseOtherPartNeverComesIsCancelled(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "cave")
	ann.command(Wait{})
	r.settle()
	ticket := r.matchmaker.Offers(false)[0].Tickets[0]
	r.clustered = true
	duel := tick.WorldID{Kind: "duel", Key: "match:AAAAAAAAAAAA"}
	r.matchmaker.Start([]matchmaking.Part{{World: duel, Size: 2, Parties: map[int]uint64{0: ticket.ID}}})
	r.step(5 * rate)
	same(t, "her world", ann.world(), "cave")
	same(t, "what her world was told", r.story.setbacks, []string{"the match was cancelled, since too few of its players came"})
}

func TestMatchThatFailsBeforeItsFirstSaveKeepsItsTermsAndItsWayHome(t *testing.T) {
	r := start(t)
	ann, bob := r.join("ann", "cave"), r.join("bob", "cave")
	r.held["commit duel"] = true
	ann.command(Wait{All: true})
	r.settle()
	r.room("duel").fail()
	r.step(1)
	clear(r.held)
	r.settle()
	w := r.room("duel").sim()
	same(t, "terms", sim.Col[sim.Matched](w).Get(w.PlayerEntity("bob")), sim.Matched{Queue: "duel", Mode: "swords"})
	same(t, "told of the rollback", bob.enters[len(bob.enters)-1].RolledBack, true)
	r.held["route"] = true
	ann.command(End{"finish"})
	r.settle()
	same(t, "his world", bob.world(), "cave")
}

func TestPlayerOfAFailedWorldWhoNowAsksToWatchGetsNoSecondCharacter(t *testing.T) {
	r := start(t)
	r.join("ann", "cave").leave()
	r.settle()
	r.held["commit hub"] = true
	same(t, "her world", r.join("ann", "hub").world(), "hub")
	r.held["load"] = true
	r.room("hub").fail()
	r.step(1)
	r.dial("ann", "hub", true)
	r.settle()
	clear(r.held)
	r.step(4 * rate)
	w := r.room("hub").sim()
	same(t, "players and spectators", []int{len(w.Players()), len(w.Spectators())}, []int{0, 1})
	same(t, "her stays", r.story.stays["ann"], 3)
}

func TestTravellerWhomARestartCatchesOnTheWayKnowsTheWayHome(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	ann.command(Go{Kind: "cave"})
	r.settle()
	r.held["opened duel"] = true
	ann.command(Go{Kind: "duel"})
	r.settle()
	r.crash()
	clear(r.held)
	ann.connect()
	r.settle()
	ann.command(End{"home"})
	r.settle()
	same(t, "her world", ann.world(), "cave")
}

func TestNewcomerWhoseWorldFailsBeforeItTakesThemWaitsTheirTurnAgain(t *testing.T) {
	r := start(t)
	r.join("ann", "cave")
	r.held["tick"] = true
	bob := r.join("bob", "cave")
	r.held["load"], r.held["tick"] = true, false
	r.room("cave").fail()
	r.step(1)
	late := r.jobs
	r.jobs = nil
	clear(r.held)
	cy := r.join("cy", "cave")
	r.jobs = append(r.jobs, late...)
	r.settle()
	same(t, "players", len(r.room("cave").sim().Players()), 2)
	same(t, "goodbyes", []wire.Code{bob.told(), cy.told()}, []wire.Code{wire.Full, ""})
}

func TestWorldThatKeepsFailingIsStoppedForAWhile(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	for range 3 {
		r.room("hub").fail()
		r.settle()
	}
	same(t, "her goodbye", ann.told(), wire.Crashed)
	r.now = r.now.Add(5 * time.Minute)
	same(t, "her world later", r.join("ann", "hub").world(), "hub")
}

func TestShutdownWhileAnOverbookedWorldIsBeingRestoredLosesNobody(t *testing.T) {
	r := start(t)
	r.join("ann", "cave")
	r.held["opened cave"] = true
	r.restart()
	bob := r.join("bob", "cave")
	r.join("cy", "cave")
	r.join("ann", "cave")
	r.directory.Stop()
	clear(r.held)
	r.wantNothingLeft()
	r.settle()
	same(t, "his goodbye", bob.told(), wire.Shutdown)
}

func TestSpectatorWhoLeavesBeforeTheSaveStillGetsTheAnswerToADurableCommand(t *testing.T) {
	r := start(t)
	r.join("ann", "hub")
	eve := r.dial("eve", "hub", true)
	r.settle()
	r.held["commit hub"] = true
	eve.command(Cheer{})
	eve.command(End{"kick"})
	r.settle()
	clear(r.held)
	r.settle()
	same(t, "answers and goodbye", []any{eve.answers, eve.told()}, []any{[]wire.Code{"", ""}, wire.Kicked})
	same(t, "seats", r.seats(), 1)
}

func TestTravellersGoOnFromAWorldThatClosesBehindThem(t *testing.T) {
	for _, from := range []string{"cave", "tent"} {
		for steps := range 2 {
			r := start(t)
			ann, bob := r.join("ann", from), r.join("bob", from)
			r.held["route"], r.held["follow"] = true, true
			ann.command(Go{Kind: "hub"})
			r.step(steps)
			bob.command(End{"close"})
			r.step(2)
			r.held["follow"] = false
			r.settle()
			same(t, "her world, and the goodbyes", []any{ann.world(), ann.told(), bob.told()}, []any{"hub", wire.Code(""), wire.Closed})
		}
	}
}

func TestTravellerToAWorldWithNoLimitLeavesInTheTickThatAsks(t *testing.T) {
	r := start(t)
	ann, bob := r.join("ann", "hub"), r.join("bob", "hub")
	ann.command(Go{Kind: "park", All: true})
	r.step(2)
	same(t, "who has left", r.story.leavers, []sim.PlayerID{"ann", "bob"})
	r.settle()
	same(t, "their worlds", []string{ann.world(), bob.world()}, []string{"park", "park"})
	ann.command(End{"home"})
	r.settle()
	same(t, "her home", ann.world(), "hub")
}

func TestTravellerToAWorldWithNoLimitThatIsStoppedComesBackWithTheReason(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.join("bob", "park")
	for range 3 {
		r.room("park").fail()
		r.settle()
	}
	ann.command(Go{Kind: "park"})
	r.settle()
	r.checkPlaying(ann)
	same(t, "her world and the setbacks", []any{ann.world(), r.story.setbacks}, []any{"hub", []string{"the world keeps failing, and has been stopped"}})
}
