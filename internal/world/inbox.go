package world

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/tick"
)

// take applies an inbox. What names a seat that is not here is from a player who has left or was refused.
func (w *World) take(in tick.In) {
	for _, leave := range in.Leaves {
		w.leave(leave)
	}
	for _, join := range in.Joins {
		w.join(join)
	}
	for _, act := range in.Acts {
		switch p := w.roster.bySeat[act.Seat]; {
		case p == nil || p.kicked:
		case act.Verb == tick.Input:
			w.columns[w.rules.inputs[act.Type].column].Set(p.slot, reflect.ValueOf(act.Value).Elem())
		case act.Verb == tick.Release:
			w.release(p)
		default:
			w.command(p, act)
		}
	}
}

func (w *World) join(join tick.Join) {
	if refusal := w.admit(join); refusal != nil {
		refusal.Seat = join.Seat
		w.out.Left = append(w.out.Left, *refusal)
		return
	}
	p := &player{seat: join.Seat, id: join.Player}
	p.entity, p.slot = w.table.Spawn()
	w.roster.add(p)
	w.grid.SetPlayer(p.slot, true)
	w.release(p)
	w.out.Entered = append(w.out.Entered, tick.Entry{Seat: p.seat, Entity: uint64(p.entity)})
	_ = w.handle(occasion{trigger: OnJoin}, p.entity, nil)
}

func (w *World) admit(join tick.Join) *tick.Leave {
	switch most := w.config.Kind.MaxPlayers; {
	case w.closing != nil:
		return new(*w.closing)
	case w.roster.byID[join.Player] != nil:
		return &tick.Leave{Cause: tick.Denied, Text: "this player is already in the world"}
	case most > 0 && len(w.roster.all) >= most:
		return &tick.Leave{Cause: tick.Full, Text: fmt.Sprintf("the world is full: it takes %d players", most)}
	}
	if err := w.handle(occasion{trigger: OnAdmit}, 0, join); err != nil {
		return &tick.Leave{Cause: tick.Denied, Text: err.Error()}
	}
	return nil
}

func (w *World) leave(leave tick.Leave) {
	p := w.roster.bySeat[leave.Seat]
	if p == nil {
		return
	}
	_ = w.handle(occasion{trigger: OnLeave}, p.entity, leave.Cause)
	w.roster.remove(p)
	w.grid.SetPlayer(p.slot, false)
	w.Destroy(p.entity)
	w.out.Left = append(w.out.Left, leave)
}

// release gives each of a player's inputs its neutral value.
func (w *World) release(p *player) {
	for _, input := range w.rules.inputs {
		input.schema.Reset(w.columns[input.column].Put(p.slot))
	}
}

func (w *World) command(p *player, act tick.Act) {
	d := w.rules.commands[act.Type]
	result := tick.Notice{To: []tick.Seat{p.seat}, Command: act.Number}
	if at := (occasion{OnCommand, d.goType}); w.config.Kind.handlers[at] == nil {
		result.Error = fmt.Sprintf("there is no command %q in this world", d.name)
	} else if err := w.handle(at, p.entity, act.Value); err != nil {
		result.Error = cmp.Or(err.Error(), "refused") // an empty error would read as success
	}
	w.out.Notices = append(w.out.Notices, result)
}
