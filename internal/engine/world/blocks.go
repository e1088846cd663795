package world

import (
	"fmt"
	"maps"

	"github.com/orrery/orrery/internal/engine/tick"
)

// This file keeps a runaway call from being made again. A call that ran into a limit has a
// cooldown. A call that got stuck or ended the process is blocked until an operator releases it.

// workPerCooldownTick sets the length of a cooldown: one tick for each so many changes that the call
// had made. Code that runs away whenever it can then takes only a small share of its world's time.
const workPerCooldownTick = 2048

// cooldownKey names a system, or a handler for one player.
type cooldownKey struct{ code, player string }

// startCooldown starts the cooldown that a fault has earned, if any. It returns words to add to the
// fault's outcome.
func (w *World) startCooldown(f *fault) string {
	ticks := f.work / workPerCooldownTick
	if ticks == 0 {
		return ""
	}
	q := &w.quarantine
	if q.cooldowns == nil {
		q.cooldowns = map[cooldownKey]uint64{}
	}
	maps.DeleteFunc(q.cooldowns, func(_ cooldownKey, until uint64) bool { return until <= w.tick })
	q.cooldowns[cooldownKey{f.Code, f.Player}] = w.tick + uint64(ticks)
	return fmt.Sprintf(", and it rests for %d ticks", ticks)
}

// Suspect describes a call that got stuck or ended the process in an earlier run. A world that is
// sent the result as a post blocks that call.
func Suspect(call tick.Call, reason string) *Quarantined {
	return &Quarantined{Sort: CallSort, Call: call, Reason: reason}
}

// blockSuspects blocks the calls that an inbox's posts name. It runs before any game code does.
func (w *World) blockSuspects(posts []tick.Delivery) {
	for _, post := range posts {
		if suspect, ok := post.Event.(*Quarantined); ok {
			w.block(suspect)
			if post.ID != "" && w.saves != nil {
				w.saves.deletePost(post.ID, "")
			}
		}
	}
}

// block quarantines a call that Suspect described. If another call of the same system or handler is
// already blocked, it blocks all of its calls, so that one bug costs a world two failures at most.
func (w *World) block(suspect *Quarantined) {
	item := *suspect
	for _, t := range w.quarantine.blockers[item.Call.Code] {
		earlier := itemOf(t)
		if earlier.blocks(&suspect.Call) {
			return
		}
		if earlier.Sort == CallSort && item.Call.Code != "" {
			item.Call = tick.Call{Code: item.Call.Code}
		}
	}
	w.addItem(0, &item)
	if w.saves != nil {
		w.saves.urgent = true
	}
}

// blocks reports whether the item blocks this very call, or every call of its system or handler.
func (item *Quarantined) blocks(call *tick.Call) bool {
	return item.Sort == CallSort && (item.Call == *call || item.Call == tick.Call{Code: call.Code})
}

// checkBlocked returns a fault if a call is blocked or in a cooldown, and nil if it may be made.
func (w *World) checkBlocked(call *tick.Call) *fault {
	q := &w.quarantine
	if len(q.blockers)+len(q.cooldowns) == 0 {
		return nil
	}
	w.matchFingerprint(call)
	if w.tick < q.cooldowns[cooldownKey{call.Code, call.Player}] {
		return blockedFault(call, "it rests, since it has just run into a limit")
	}
	for _, t := range q.blockers[call.Code] {
		if item := itemOf(t); item.blocks(call) {
			return blockedFault(call, item.Reason)
		}
	}
	return nil
}

func blockedFault(call *tick.Call, reason string) *fault {
	return &fault{Failure: tick.Failure{Call: *call, Kind: tick.Blocked, Text: reason}}
}
