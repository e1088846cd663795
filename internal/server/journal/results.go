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
	journal   *Journal
	saves     saveCounter
	held      []heldResult           // The oldest is first.
	ofLeavers []tick.ReliableMessage // These wait for the next save.
}

type heldResult struct {
	tick.ReliableMessage
	tick, needs uint64
	inSave      bool
}

// NewResults makes the holder of the results of a journal's world.
func NewResults(j *Journal) *Results { return &Results{journal: j} }

// Filter takes out of a tick the results that must wait, and puts in those that have waited long enough.
func (r *Results) Filter(out *tick.Out) {
	r.saves.take(out)
	if len(r.held) > 0 || slices.ContainsFunc(out.ReliableMessages, mustBeJournaled) {
		r.holdAndRelease(out)
	}
	if out.Save != nil {
		out.Save.CommandResults = append(slices.Clip(out.Save.CommandResults), r.takeForSave()...)
	}
}

func (r *Results) holdAndRelease(out *tick.Out) {
	if len(r.held) == 0 && !out.Closed && r.awaitWrite(out.Tick) {
		return
	}
	j := r.journal
	j.holding.Store(true)
	messages := r.hold(out)
	released, isReplayable := r.release()
	out.ReliableMessages = append(messages, released...)
	r.setAsideForLeavers(out.Left)
	j.holding.Store(len(r.held) > 0)

	lacksSave := len(r.held) > 0 && !r.held[len(r.held)-1].inSave && out.Save == nil
	if lacksSave && (!isReplayable || r.isOverdue(out.Tick)) {
		j.config.Inbox.Flush()
	}
}

// setAsideForLeavers leaves the results of those who have left to the save that has their leaving, since
// they get no later update.
func (r *Results) setAsideForLeavers(leaves []tick.Leave) {
	if len(leaves) == 0 || len(r.held) == 0 {
		return
	}
	left := map[tick.Seat]bool{}
	for _, leave := range leaves {
		left[leave.Seat] = true
	}
	r.held = slices.DeleteFunc(r.held, func(result heldResult) bool {
		if left[result.To[0]] && !result.inSave {
			r.ofLeavers = append(r.ofLeavers, result.ReliableMessage)
		}
		return left[result.To[0]]
	})
}

// takeForSave returns the results that a save's commit is to deliver. Those that are held stay so, in case
// the journal is quicker. A result that is delivered twice counts once.
func (r *Results) takeForSave() []tick.ReliableMessage {
	results := r.ofLeavers
	r.ofLeavers = nil
	for i := range r.held {
		if result := &r.held[i]; !result.inSave {
			result.inSave = true
			results = append(results, result.ReliableMessage)
		}
	}
	return results
}

// awaitWrite waits briefly for a local journal, and reports whether that covers a tick.
func (r *Results) awaitWrite(number uint64) (covered bool) {
	j := r.journal
	if !j.writer.isQuick(patience) {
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
			r.held = append(r.held, heldResult{ReliableMessage: message, tick: out.Tick, needs: r.saves.needs})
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
	return len(r.held) > 0 && now-r.held[0].tick > uint64(r.journal.config.World.Kind.TickRate)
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
	return released, j.state == replayable
}
