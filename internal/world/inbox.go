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
	w.wakeSectors(in.Sectors)
	for _, post := range in.Posts {
		w.deliver(post)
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
	if join.Character == nil {
		p.entity, p.slot = w.table.Spawn()
	} else {
		p.entity, p.slot = w.embody(join.Character)
		p.version = join.Character.Version
	}
	w.touch(p.slot)
	w.roster.add(p)
	w.grid.SetPlayer(p.slot, true)
	w.release(p)
	w.out.Entered = append(w.out.Entered, tick.Entry{Seat: p.seat, Entity: uint64(p.entity)})
	if join.Character == nil {
		_ = w.handle(occasion{trigger: OnCreate}, p.entity, nil)
	}
	_ = w.handle(occasion{trigger: OnJoin}, p.entity, nil)
}

func (w *World) admit(join tick.Join) *tick.Leave {
	switch most := w.config.Kind.MaxPlayers; {
	case w.closing != nil:
		return new(*w.closing)
	case w.stalled():
		return &tick.Leave{Cause: tick.Unsaved, Text: stalledText}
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
	w.saveLeaver(p)
	w.anchor(p, tick.Place{})
	w.roster.remove(p)
	w.grid.SetPlayer(p.slot, false)
	w.Destroy(p.entity)
	w.out.Left = append(w.out.Left, leave)
}

// release puts each of a player's inputs to zero.
func (w *World) release(p *player) {
	for _, input := range w.rules.inputs {
		w.columns[input.column].Set(p.slot, reflect.Zero(input.goType))
	}
}

func (w *World) command(p *player, act tick.Act) {
	d := w.rules.commands[act.Type]
	result := tick.Notice{To: []tick.Seat{p.seat}, Command: act.Number}
	if at := (occasion{OnCommand, d.goType}); w.config.Kind.handlers[at] == nil {
		result.Error = fmt.Sprintf("there is no command %q in this world", d.name)
	} else if w.stalled() {
		result.Error = stalledText
	} else if err := w.handle(at, p.entity, act.Value); err != nil {
		result.Error = cmp.Or(err.Error(), "refused") // an empty error would read as success
	} else if d.durable() && w.ledger != nil {
		w.ledger.answers, w.ledger.urgent = append(w.ledger.answers, result), true
		return
	}
	w.out.Notices = append(w.out.Notices, result)
}
