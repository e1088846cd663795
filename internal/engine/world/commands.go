package world

import (
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// errOutOfSight refuses a command that names a dead entity or a hidden one. Both get the same words,
// so that the refusal tells the player nothing.
var errOutOfSight = errors.New("it is no longer there")

// runningCommand describes the command whose handler is running. It is zero if none is.
type runningCommand struct {
	player ecs.ID
	number uint64
	seen   uint64 // seen is the moment that the player saw, as in tick.Act.Seen.
}

// handleCommand checks a command, runs its handler and queues its result.
func (w *World) handleCommand(p *player, act tick.Act) {
	t := w.game.Commands[act.Type]
	state := w.resumeState(p)
	state.Session = act.Session
	state.LastCommand = act.Number
	err := w.checkCommand(p, t, act.Value)
	if err == nil {
		err = w.runCommand(p, t, act)
	}
	result := tick.ReliableMessage{To: []tick.Seat{p.seat}, Session: act.Session, Command: act.Number}
	if err != nil {
		result.Error = err.Error()
		result.Undone = !keepsChanges(err)
	}
	waitsForSave := t.Has(rules.Durable) && w.saves != nil && !result.Undone
	if waitsForSave {
		w.saves.next.CommandResults = append(w.saves.next.CommandResults, result)
		w.saves.askForSave(p.id)
	} else {
		w.out.ReliableMessages = append(w.out.ReliableMessages, result)
	}
	if w.saves != nil && w.saves.hasJoin {
		// A journal holds results back until the join is saved, even if the joiner has had too many saves.
		w.saves.urgent = true
	}
}

// checkCommand returns the reason why a command is refused without running its handler, or nil.
func (w *World) checkCommand(p *player, t *rules.Type, value any) error {
	switch {
	case !w.config.Kind.Handles(rules.OnCommand, t.Go):
		return fmt.Errorf("there is no command %q in this world", t.Name)
	case p.spectator && !t.Has(rules.ForSpectators):
		return errors.New("a spectator cannot do that")
	case w.isStalled():
		return errors.New(stalledText)
	case w.operatorPause.stopsTick():
		return errors.New(operatorPauseText)
	}
	inSight := func(of *schema.Type, field unsafe.Pointer) bool {
		e := ecs.ID(of.Int(field))
		return e == 0 || w.sawLately(p, e)
	}
	if !t.Schema.Every(reflect.ValueOf(value).UnsafePointer(), schema.NamesEntities, inSight) {
		return errOutOfSight
	}
	return nil
}

func (w *World) runCommand(p *player, t *rules.Type, act tick.Act) error {
	// Hide the last values of entities that were destroyed earlier in the tick. Otherwise several
	// commands in one tick could each take the same item.
	w.table.Conceal()
	w.command = runningCommand{player: p.entity, number: act.Number, seen: act.Seen}
	err := w.runAll(w.handlers(rules.OnCommand, t.Go), subject{player: p.id}, p.entity, act.Value)
	w.command = runningCommand{}
	w.report(err, "the command was undone and refused")
	return err
}

// Command returns the sender and the number of the command whose handler is running, or zeros.
func (w *World) Command() (player ecs.ID, number uint64) { return w.command.player, w.command.number }

// Lag returns the time from the moment that the running command's player saw until this tick, up to
// the kind's MaxRewind.
func (w *World) Lag() time.Duration {
	kind := w.config.Kind
	seen := w.command.seen
	now := w.tick * tick.SeenUnits
	if seen == 0 || seen >= now {
		return 0
	}
	units := min(now-seen, kind.Rewind(kind.MaxRewind)+1) // Cap it first, or the next line could overflow.
	return min(time.Duration(units)*time.Second/time.Duration(kind.TickRate*tick.SeenUnits), kind.MaxRewind)
}
