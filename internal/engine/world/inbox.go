package world

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
)

// take applies an inbox. What names a seat that is not here is from a player who has left or was refused.
func (w *World) take(in tick.In) {
	if !in.Stop {
		w.takeLeaves(in.Leaves)
	}
	w.joinAll(in.Joins)
	for _, link := range in.Connections {
		w.link(link)
	}
	for _, setback := range in.TransferFailures {
		w.setBack(setback)
	}
	w.wakeSectors(in.Sectors)
	for _, post := range in.Posts {
		w.deliver(post)
	}
	for _, request := range in.Requests {
		w.answer(request)
	}
	for _, reply := range in.Replies {
		w.hearReply(reply)
	}
	for _, act := range in.Acts {
		if p := w.roster.bySeat[act.Seat]; p != nil && !p.leaving {
			w.act(p, act)
		}
	}
	w.table.Reveal()
	if in.Stop { // there is no later tick for a leave to wait for, so it may follow acts of its own seat
		w.takeLeaves(in.Leaves)
		w.callOffTravels()
	}
}

func (w *World) takeLeaves(leaves []tick.Leave) {
	for _, leave := range leaves {
		w.noteHome(leave)
		w.leave(leave)
	}
}

func (w *World) act(p *player, act tick.Act) {
	if act.For != 0 {
		w.predicting.Add(p.slot)
	}
	switch act.Kind {
	case tick.Input:
		w.columns[w.game.Inputs[act.Type].Column].Set(p.slot, reflect.ValueOf(act.Value).Elem())
	case tick.Release:
		w.release(p)
		w.readmit(p)
	default:
		w.command(p, act)
	}
}

// release puts each of a player's inputs to neutral.
func (w *World) release(p *player) {
	for _, input := range w.game.Inputs {
		column, value := w.columns[input.Column], reflect.New(input.Go)
		value.Elem().Set(reflect.NewAt(input.Go, column.Read(p.entity)).Elem())
		input.Schema.Release(value.UnsafePointer())
		column.Set(p.slot, value.Elem())
	}
}
