package world

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// errOutOfSight is the one refusal for an entity that is dead and for one that is hidden, so that it tells nothing.
var errOutOfSight = errors.New("it is no longer there")

// commanding is the command whose handler is running, or zero.
type commanding struct {
	player       ecs.ID
	number, seen uint64
}

func (w *World) command(p *player, act tick.Act) {
	d, standing := w.game.Commands[act.Type], w.resumeState(p)
	standing.Session, standing.LastCommand = act.Session, act.Number
	err := w.checkCommand(p, d, act.Value)
	if err == nil {
		err = w.obey(d, p, act)
	}
	result := tick.ReliableMessage{To: []tick.Seat{p.seat}, Session: act.Session, Command: act.Number}
	if err != nil {
		result.Error = err.Error()
	}
	if l := w.ledger; d.Has(rules.Durable) && l != nil && keeps(err) {
		l.next.CommandResults, l.urgent = append(l.next.CommandResults, result), true
	} else {
		w.out.ReliableMessages = append(w.out.ReliableMessages, result)
	}
}

// checkCommand returns why a command is refused before its handler runs.
func (w *World) checkCommand(p *player, d *rules.Type, value any) error {
	switch {
	case w.handlers(occasion{rules.OnCommand, d.Go}) == nil:
		return fmt.Errorf("there is no command %q in this world", d.Name)
	case p.spectator && d.Traits&rules.ForSpectators == 0:
		return errors.New("a spectator cannot do that")
	case w.stalled():
		return errors.New(stalledText)
	case w.pause.stops():
		return errors.New(heldText)
	}
	inSight := d.Schema.Every(reflect.ValueOf(value).UnsafePointer(), schema.NamesEntities, func(t *schema.Type, field unsafe.Pointer) bool {
		e := ecs.ID(t.Int(field))
		return e == 0 || w.sawLately(p, e)
	})
	if !inSight {
		return errOutOfSight
	}
	return nil
}

// obey runs a command's handler. It cannot read what was destroyed before it, or many commands in one tick could each
// take the same thing.
func (w *World) obey(d *rules.Type, p *player, act tick.Act) error {
	w.table.Conceal()
	w.commanding = commanding{p.entity, act.Number, act.Seen}
	err := w.runAll(occasion{rules.OnCommand, d.Go}, subject{player: p.id}, p.entity, act.Value)
	w.commanding = commanding{}
	w.report(err, "the command was undone and refused")
	return err
}

// Command returns the sender and the number of the command whose handler is running, or zeros.
func (w *World) Command() (player ecs.ID, number uint64) {
	return w.commanding.player, w.commanding.number
}
