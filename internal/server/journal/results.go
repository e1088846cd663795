package journal

import (
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// patience is how long a publisher waits for a write to a local journal, so that a tick's results can go
// out with its own update. Results that miss it go with a later one.
const patience = 2 * time.Millisecond

// Results holds back the results of commands until their ticks would survive a crash. It keeps each
// player's results in order. Only the world's publisher uses it.
type Results struct {
	journal *Journal
	saves   saveCounter
	held    []heldResult // The oldest is first.
	inSave  int          // So many of those are also in a save, whose commit will deliver them.
}

type heldResult struct {
	tick.ReliableMessage
	tick, needs uint64
}

// NewResults makes the holder of the results of a journal's world.
func NewResults(j *Journal) *Results { return &Results{journal: j} }

// Filter takes out of a tick the results that must wait, and puts in those that have waited long enough.
func (r *Results) Filter(out *tick.Out) {
	r.saves.take(out)
	if len(r.held) == 0 && !slices.ContainsFunc(out.ReliableMessages, mustBeJournaled) {
		return
	}
	j := r.journal
	if len(r.held) == 0 && !out.Closed && r.awaitWrite(out.Tick) {
		return
	}
	j.holding.Store(true)
	messages := r.hold(out)
	released, replayable := r.release()
	out.ReliableMessages = append(messages, released...)
	j.holding.Store(len(r.held) > 0)

	switch {
	case r.inSave == len(r.held):
	case out.Save != nil:
		// A player who leaves has no later update, and the journal may have been interrupted.
		for _, result := range r.held[r.inSave:] {
			out.Save.CommandResults = append(slices.Clip(out.Save.CommandResults), result.ReliableMessage)
		}
		r.inSave = len(r.held)
	case !replayable || r.isOverdue(out.Tick):
		j.config.Inbox.Flush()
	}
}

// awaitWrite waits briefly for a local journal, and reports whether that covers a tick.
func (r *Results) awaitWrite(number uint64) (covered bool) {
	j := r.journal
	if !j.writer.store.JournalsAreLocal() {
		return false
	}
	j.awaitFor(patience, func() bool {
		covered = j.covers(number, r.saves.needs)
		return covered || j.state != replayable || r.saves.needs > j.committed.number
	})
	return covered
}

// hold takes a tick's results, and returns its other messages. A command that was undone is answered at
// once, unless that would overtake an earlier result for the same player.
func (r *Results) hold(out *tick.Out) (others []tick.ReliableMessage) {
	for _, message := range out.ReliableMessages {
		waits := mustBeJournaled(message) ||
			message.IsResult() && !r.isOverdue(out.Tick) && r.holdsResultFor(message.To[0])
		if waits {
			r.held = append(r.held, heldResult{message, out.Tick, r.saves.needs})
		} else {
			others = append(others, message)
		}
	}
	return others
}

func (r *Results) holdsResultFor(seat tick.Seat) bool {
	return slices.ContainsFunc(r.held, func(result heldResult) bool { return result.To[0] == seat })
}

// isOverdue reports whether a result has waited for a second.
func (r *Results) isOverdue(now uint64) bool {
	return len(r.held) > 0 && now-r.held[0].tick > uint64(r.journal.config.Kind.TickRate)
}

// release returns the results that need wait no longer, and whether the journal is working.
func (r *Results) release() (released []tick.ReliableMessage, isReplayable bool) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, result := range r.held {
		// The result of a command that was undone has only been waiting for those before it.
		if !result.Undone && !j.covers(result.tick, result.needs) {
			break
		}
		released = append(released, result.ReliableMessage)
	}
	r.held = slices.Delete(r.held, 0, len(released))
	r.inSave = max(0, r.inSave-len(released))
	return released, j.state == replayable
}
