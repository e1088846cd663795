package world

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
)

// applyInbox applies all that has come from outside. It ignores anything for a seat that is not
// here, since that player has left or was refused.
func (w *World) applyInbox(in tick.In) {
	if !in.Stop {
		w.applyLeaves(in.Leaves)
	}
	w.joinAll(in.Joins)
	for _, change := range in.Connections {
		w.changeConnection(change)
	}
	for _, failure := range in.TransferFailures {
		w.failTravel(failure)
	}
	w.wakeSectors(in.Sectors)
	for _, post := range in.Posts {
		w.deliver(post)
	}
	for _, request := range in.Requests {
		w.handleRequest(request)
	}
	for _, reply := range in.Replies {
		w.handleReply(reply)
	}
	for _, act := range in.Acts {
		if p := w.roster.bySeat[act.Seat]; p != nil && !p.leaving {
			w.applyAct(p, act)
		}
	}
	w.table.Reveal() // This ends what runCommand concealed.
	if in.Stop {
		// A player's quitting waits in their mailbox for the tick after their last act. The last inbox
		// may hold both, so here the leaves come after the acts.
		w.applyLeaves(in.Leaves)
		w.failPendingTravels()
	}
}

func (w *World) applyLeaves(leaves []tick.Leave) {
	for _, leave := range leaves {
		w.noteHome(leave)
		w.leave(leave)
	}
}

func (w *World) applyAct(p *player, act tick.Act) {
	if act.For != 0 {
		w.predicting.Add(p.slot)
	}
	switch act.Kind {
	case tick.Input:
		column := w.columns[w.game.Inputs[act.Type].Column]
		column.Set(p.slot, reflect.ValueOf(act.Value).Elem())
	case tick.Release:
		w.releaseInputs(p)
		w.unquarantinePlayer(p)
	default:
		w.handleCommand(p, act)
	}
}

// releaseInputs puts each of a player's inputs to neutral, and gives them any that they lack.
func (w *World) releaseInputs(p *player) {
	for _, input := range w.game.Inputs {
		column := w.columns[input.Column]
		value := reflect.New(input.Go)
		value.Elem().Set(reflect.NewAt(input.Go, column.Read(p.entity)).Elem())
		input.Schema.Release(value.UnsafePointer())
		column.Set(p.slot, value.Elem())
	}
}
