package world

import (
	"fmt"
	"maps"

	"github.com/orrery/orrery/internal/engine/tick"
)

// This file keeps calls that have run away from being made again: for a while if they ran into a limit, and until an
// operator says otherwise if they got stuck or ended the process.

// workPerRestTick sets how long code rests after it has run into a limit: a tick for each so many changes that it had
// made. Code that runs away whenever it may then takes a small share of its world's time.
const workPerRestTick = 2048

// resting is a system, or a handler for one player.
type resting struct{ code, player string }

// rest follows a fault, and returns what to add to its outcome.
func (w *World) rest(f *fault) string {
	q, ticks := &w.quarantine, f.work/workPerRestTick
	if ticks == 0 {
		return ""
	}
	if q.restUntil == nil {
		q.restUntil = map[resting]uint64{}
	}
	maps.DeleteFunc(q.restUntil, func(_ resting, until uint64) bool { return until <= w.tick })
	q.restUntil[resting{f.Code, f.Player}] = w.tick + uint64(ticks)
	return fmt.Sprintf(", and it rests for %d ticks", ticks)
}

// Suspect returns the event that has a world block a call, which got stuck or ended the process in an earlier run.
func Suspect(call tick.Call, reason string) *Quarantined {
	return &Quarantined{Sort: CallSort, Call: call, Reason: reason}
}

// block takes what Suspect made. The second call of one system or handler to be blocked blocks them all, so that
// one bug costs a world two failures at most.
func (w *World) block(suspect *Quarantined) {
	item := *suspect
	for _, t := range w.quarantine.bars[item.Call.Code] {
		switch earlier := itemOf(t); {
		case earlier.Sort != CallSort:
		case earlier.covers(&suspect.Call):
			return
		case item.Call.Code != "":
			item.Call = tick.Call{Code: item.Call.Code}
		}
	}
	w.addItem(0, &item)
	if w.ledger != nil {
		w.ledger.urgent = true
	}
}

func (item *Quarantined) covers(call *tick.Call) bool {
	return item.Sort == CallSort && (item.Call == *call || item.Call == tick.Call{Code: call.Code})
}

// blocked returns the fault of a call that may not be made, or nil.
func (w *World) blocked(call *tick.Call) *fault {
	if len(w.quarantine.bars)+len(w.quarantine.restUntil) == 0 {
		return nil
	}
	w.recognise(call)
	if w.tick < w.quarantine.restUntil[resting{call.Code, call.Player}] {
		return &fault{Failure: tick.Failure{Call: *call, Kind: tick.Blocked, Text: "it rests, since it has just run into a limit"}}
	}
	for _, t := range w.quarantine.bars[call.Code] {
		if item := itemOf(t); item.covers(call) {
			return &fault{Failure: tick.Failure{Call: *call, Kind: tick.Blocked, Text: item.Reason}}
		}
	}
	return nil
}
