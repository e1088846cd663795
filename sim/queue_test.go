package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func startQueue(t *testing.T, q sim.Queue) *orrerytest.Game {
	t.Helper()
	return startRouted(t, towns(sim.Kind{}, sim.Kind{}, q))
}

// queue has players join and queue as a party.
func queue(t *testing.T, g *orrerytest.Game, ticket sim.Ticket, ids ...sim.PlayerID) (party []*orrerytest.Player) {
	t.Helper()
	for _, id := range ids {
		party = append(party, g.Join(id))
	}
	must(t, g.World().Enqueue("duel", ticket, entities(party)...))
	return party
}

// wantMatches lets a second pass, and checks who is in each match.
func wantMatches(t *testing.T, g *orrerytest.Game, want ...string) {
	t.Helper()
	g.Run(time.Second)
	var got []string
	for _, w := range g.Worlds() {
		var ids []sim.PlayerID
		for _, e := range w.Players() {
			ids = append(ids, w.PlayerID(e))
		}
		if w.ID().Kind == "arena" {
			got = append(got, fmt.Sprint(ids))
		}
	}
	same(t, "matches", got, want)
}

func TestFullMatchStartsAtOnceAndASmallerOneAfterTheWait(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 2, Max: 3, Wait: 5 * time.Second})
	for _, id := range []sim.PlayerID{"a", "b", "c", "d", "e"} {
		queue(t, g, sim.Ticket{}, id)
	}
	wantMatches(t, g, "[a b c]")
	g.Run(4 * time.Second)
	wantMatches(t, g, "[a b c]", "[d e]")
}

func TestTwosPlayTheThreeWaitsAndTheFiveIsRefused(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 4})
	queue(t, g, sim.Ticket{Mode: "flags"}, "a", "b", "c")
	queue(t, g, sim.Ticket{Mode: "flags"}, "d", "e")
	last := queue(t, g, sim.Ticket{Mode: "flags"}, "f", "g")[1]
	wantMatches(t, g, "[d e f g]")
	same(t, "how the last came", sim.Col[sim.Matched](last.World()).Get(last.Entity()), sim.Matched{Queue: "duel", Mode: "flags", Party: 1})

	five := []*orrerytest.Player{g.Join("v"), g.Join("w"), g.Join("x"), g.Join("y"), g.Join("z")}
	same(t, "the five", verdict(g.World().Enqueue("duel", sim.Ticket{}, entities(five)...)), "the party has 5 players, and a match takes at most 4")
}

func TestMistakeInAQueueStopsTheStart(t *testing.T) {
	for says, q := range map[string]sim.Queue{
		"set Kind":       {Min: 2},
		"moon":           {Kind: "moon", Min: 2},
		"not Persistent": {Kind: "town", Min: 2},
		"at least 1":     {Kind: "arena"},
		"MaxPlayers":     {Kind: "arena", Min: 3},
		"negative":       {Kind: "arena", Min: 2, Gap: -1},
	} {
		game := towns(sim.Kind{}, sim.Kind{MaxPlayers: 2})
		q.Name = "duel"
		game.Queues = []sim.Queue{q}
		mentions(t, refusal(game), `queue "duel"`, says)
	}
}

func TestOnlyTicketsOfOneModeMeet(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 2})
	queue(t, g, sim.Ticket{Mode: "swords"}, "a")
	queue(t, g, sim.Ticket{Mode: "bows"}, "b")
	queue(t, g, sim.Ticket{Mode: "swords"}, "c")
	wantMatches(t, g, "[a c]")
}

func TestRatingsMeetOnceTheGapHasWidened(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 2, Gap: 100, GapPerSecond: 100})
	queue(t, g, sim.Ticket{Rating: 1000}, "a")
	queue(t, g, sim.Ticket{Rating: 1400}, "b")
	wantMatches(t, g)
	g.Run(2 * time.Second)
	wantMatches(t, g, "[a b]")
}

func TestGamesOwnMatcherChooses(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 2, Match: func(tickets []sim.Ticket) [][]int {
		if len(tickets) < 3 {
			return nil
		}
		return [][]int{{0, 2}}
	}})
	for _, id := range []sim.PlayerID{"a", "b", "c"} {
		queue(t, g, sim.Ticket{Mode: string(id)}, id)
	}
	wantMatches(t, g, "[a c]")
}

func TestMatcherThatPanicsIsReported(t *testing.T) {
	test := &lenient{TB: t}
	g := orrerytest.Start(test, towns(sim.Kind{}, sim.Kind{}, sim.Queue{Min: 1, Match: func([]sim.Ticket) [][]int { panic("oops") }}))
	queue(t, g, sim.Ticket{}, "a")
	wantMatches(t, g)
	mentions(t, fmt.Sprint(test.mistakes), "duel", "oops")
}

func TestOnlyThePartySeesItsStatusAndAnyOfThemCanCancel(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 3})
	party := queue(t, g, sim.Ticket{Mode: "flags"}, "a", "b")
	g.Step(1)
	status, _ := client.Get[sim.Queued](party[1].View(), party[1].Entity())
	same(t, "status", []any{status.Queue, status.Mode, status.Leader}, []any{"duel", "flags", party[0].Entity()})
	_, seen := client.Get[sim.Queued](party[1].View(), party[0].Entity())
	same(t, "another's is seen", seen, false)
	mentions(t, verdict(g.World().Enqueue("duel", sim.Ticket{}, party[0].Entity())), "already")

	must(t, party[1].Command(sim.LeaveQueue{}))
	same(t, "cancelling again", verdict(party[0].Command(sim.LeaveQueue{})), "rejected: the player is not in a queue")
	queue(t, g, sim.Ticket{Mode: "flags"}, "c")
	wantMatches(t, g)
}

func TestPartyIsPassedOverWhileOneOfThemIsAway(t *testing.T) {
	g := startQueue(t, sim.Queue{Min: 3})
	away := queue(t, g, sim.Ticket{}, "a", "b")[1]
	away.Drop()
	queue(t, g, sim.Ticket{}, "c")
	wantMatches(t, g)
	must(t, away.Reconnect())
	wantMatches(t, g, "[a b c]")
}

func TestRestOfAPartyIsNotMatchedAsOneOfThemLeaves(t *testing.T) {
	for ticks := range 3 { // a pass comes every third
		g := startQueue(t, sim.Queue{Min: 1, Max: 2, Match: func(tickets []sim.Ticket) [][]int {
			if tickets[0].Size == 1 {
				return [][]int{{0}}
			}
			return nil
		}})
		party := queue(t, g, sim.Ticket{}, "a", "b")
		g.Step(1 + ticks)
		party[1].Leave()
		wantMatches(t, g)
		same(t, "tickets", sim.Col[sim.Queued](g.World()).Len(), 0)
	}
}

func TestPlayersOfTwoWorldsMeetAndEachGoesHome(t *testing.T) {
	g, north := startQueue(t, sim.Queue{Min: 2}), sim.WorldID{Kind: "town", Key: "north"}
	ann, bob := queue(t, g, sim.Ticket{}, "ann")[0], g.Join("bob")
	send(t, g, north, bob)
	must(t, bob.World().Enqueue("duel", sim.Ticket{}, bob.Entity()))
	wantMatches(t, g, "[ann bob]")

	sim.Finish(ann.World(), Outcome{"bob"})
	wantMatches(t, g)
	same(t, "worlds", []sim.WorldID{ann.View().World(), bob.View().World()}, []sim.WorldID{town, north})
	same(t, "results", orrerytest.Events[Outcome](g), []Outcome{{"bob"}})
	same(t, "still marked", sim.Col[sim.Matched](g.World()).Len(), 0)
}

func TestTicketOutlastsARestart(t *testing.T) {
	game := towns(sim.Kind{}, sim.Kind{}, sim.Queue{Min: 3})
	g := orrerytest.Start(t, game)
	party := queue(t, g, sim.Ticket{}, "a", "b")
	restart(t, g, game)
	must(t, party[1].Reconnect())
	must(t, party[0].Reconnect())
	queue(t, g, sim.Ticket{}, "c")
	wantMatches(t, g, "[a b c]")
}

func TestClientFarBehindLearnsTheResultBeforeTheChangeOfWorld(t *testing.T) {
	g := startRouted(t, towns(handlers(sim.OnJoin(func(w *sim.World, e sim.Entity) { sim.Send(w, e, Outcome{"town"}) })), sim.Kind{}, sim.Queue{Min: 1}))
	ann := queue(t, g, sim.Ticket{}, "ann")[0]
	wantMatches(t, g, "[ann]")
	orrerytest.Messages[Outcome](ann)
	ann.SetStalled(true)
	g.Step(100)
	sim.Finish(ann.World(), Outcome{"ann"})
	g.Step(5)
	ann.SetStalled(false)
	same(t, "before her first frame of the town", orrerytest.Messages[Outcome](ann), []orrerytest.Message[Outcome]{{Value: Outcome{"ann"}}})
	g.Step(1)
	same(t, "with it", orrerytest.Messages[Outcome](ann), []orrerytest.Message[Outcome]{{Value: Outcome{"town"}}})
	same(t, "her world", ann.View().World(), town)
}
