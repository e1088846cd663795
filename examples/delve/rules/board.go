package rules

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/sim"
)

// The hub has many copies and there is one board, so a world with no players keeps it: the ledger. Runs post their
// results there, and it posts the board on to each hub. Durable posts arrive exactly once, whatever crashes.

const boardLength = 8

// Board lists the best runs, best first.
type Board struct{ Best sim.List[Result] }

// subscription is a hub's request for the board, now and whenever it changes.
type subscription struct{ Hub sim.WorldID }

// subscribers lists the hubs that have asked.
type subscribers struct{ Hubs sim.List[sim.WorldID] }

var boardTypes = sim.Types(
	sim.Resource[Board]("board", sim.Replicated),
	sim.Event[Board]("board", sim.Durable),
	sim.Event[subscription]("subscription", sim.Durable),
	sim.Resource[subscribers]("subscribers"),
)

var theLedger = sim.WorldID{Kind: ledgerKind}

func ledger() sim.Kind {
	return sim.Kind{Name: ledgerKind, Persistent: true, Handlers: []sim.Handler{sim.OnPost(enrol), sim.OnPost(rank)}}
}

func subscribeToBoard(w *sim.World) { sim.Post(w, theLedger, subscription{w.ID()}) }

func showBoard(w *sim.World, _ sim.Entity, board Board) { *sim.MutRes[Board](w) = board }

func enrol(w *sim.World, _ sim.Entity, s subscription) {
	all := sim.MutRes[subscribers](w)
	all.Hubs = all.Hubs.Append(s.Hub)
	sim.Post(w, s.Hub, sim.Res[Board](w))
}

// rank puts the most gold first, and then the quickest.
func rank(w *sim.World, _ sim.Entity, result Result) {
	best := sim.Res[Board](w).Best.Slice()
	place := 0
	for place < len(best) && cmp.Or(best[place].Gold-result.Gold, result.Seconds-best[place].Seconds) >= 0 {
		place++
	}
	if !result.Escaped || place >= boardLength {
		return
	}
	best = slices.Insert(best, place, result)
	board := Board{sim.ListOf(best[:min(len(best), boardLength)]...)}
	*sim.MutRes[Board](w) = board
	for _, hub := range sim.Res[subscribers](w).Hubs.All() {
		sim.Post(w, hub, board)
	}
}
