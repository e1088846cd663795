package world

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/tick"
)

// take applies an inbox. What names a seat that is not here is from a player who has left or was refused.
func (w *World) take(in tick.In) {
	if !in.Stop {
		w.takeLeaves(in.Leaves)
	}
	w.joinAll(in.Joins)
	for _, link := range in.Links {
		w.link(link)
	}
	for _, setback := range in.Setbacks {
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
	switch act.Verb {
	case tick.Input:
		w.columns[w.rules.inputs[act.Type].column].Set(p.slot, reflect.ValueOf(act.Value).Elem())
	case tick.Release:
		w.release(p)
	default:
		w.command(p, act)
	}
}

// release puts each of a player's inputs to zero.
func (w *World) release(p *player) {
	for _, input := range w.rules.inputs {
		w.columns[input.column].Set(p.slot, reflect.Zero(input.goType))
	}
}

func (w *World) command(p *player, act tick.Act) {
	d, standing := w.rules.commands[act.Type], w.standing(p)
	standing.Session, standing.LastCommand = act.Session, act.Number
	result := tick.Notice{To: []tick.Seat{p.seat}, Session: act.Session, Command: act.Number}
	if at := (occasion{OnCommand, d.goType}); w.config.Kind.handlers[at] == nil {
		result.Error = fmt.Sprintf("there is no command %q in this world", d.name)
	} else if p.spectator && d.traits&ForSpectators == 0 {
		result.Error = "a spectator cannot do that"
	} else if w.stalled() {
		result.Error = stalledText
	} else if w.hold.stops() {
		result.Error = heldText
	} else if err := w.obey(at, p, act); err != nil {
		result.Error = cmp.Or(err.Error(), "refused") // an empty error would read as success
	} else if l := w.ledger; d.durable() && l != nil {
		l.next.Answers, l.urgent = append(l.next.Answers, result), true
		return
	}
	w.out.Notices = append(w.out.Notices, result)
}
