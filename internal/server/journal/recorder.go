package journal

import (
	"slices"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/recording"
)

// A batch ends at once with a tick that has results or a save. Otherwise these say how many milliseconds
// it may span, and so how much that nobody was promised a crash can lose.
const (
	localBatchMillis = 250
	// messageBatchMillis is for a batch in which players were sent messages.
	messageBatchMillis = 100
	// syncMillis is the most for any batch. Each second's first batch is synced, as its saves are.
	syncMillis = 1000
)

// An interrupted journal waits before it begins again, and longer each time that it soon fails again.
const firstPause, longestPause = time.Second, time.Minute

// recorder is the side of a journal that runs in the world's turn. It collects inboxes into batches, and
// decides when to take a checkpoint.
type recorder struct {
	journal          *Journal
	batchMillis      int64
	checkpointPeriod time.Duration
	saves            saveCounter

	// These are from the inbox of the tick in progress.
	date  int64
	saved uint64
	tick  uint64 // This is the last tick that has run.

	recording bool
	era       uint64 // The journal's era when the recording began.
	// The journal begins no sooner than this save is committed, and than this date.
	beginAfter uint64
	beginAt    int64
	pauses     *backoff.ExponentialBackOff // It is nil until the first interruption.

	batch       recording.BatchWriter
	batchAfter  uint64 // The tick before the batch's first.
	batchDate   int64  // The date of that tick.
	hasMessages bool

	schedule checkpointSchedule
	began    time.Time // It is when the tick in progress began, or zero if the schedule does not ask.
}

// saveCounter follows the saves that a world hands out.
type saveCounter struct {
	last   uint64
	header tick.Header // That of the last save.
	// needs is the number of the save that has the latest join. Until it is committed, the store does not
	// say that this world holds that character, so after a crash the player could take it elsewhere. No
	// tick from the join on may be replayed before then.
	needs uint64
}

func (c *saveCounter) take(out *tick.Out) {
	if len(out.Entered) > 0 {
		c.needs = c.last + 1
	}
	if out.Save != nil {
		c.last = out.Save.Number
		c.header = out.Save.Header
	}
}

func (r *recorder) init(j *Journal) {
	r.journal = j
	r.beginAfter = 1
	r.batchMillis = syncMillis
	r.checkpointPeriod = remotePeriod
	if j.writer.store.JournalsAreLocal() {
		r.batchMillis = localBatchMillis
		r.checkpointPeriod = localPeriod
	}
}

// Before implements scheduler.Recorder.
func (j *Journal) Before(in tick.In) {
	r := &j.recorder
	r.date = in.Date
	r.saved = in.Saved
	if !r.recording {
		return
	}
	r.batch.Add(j.config.Codec, r.tick+1, &in)
	if len(in.Joins)+len(in.Posts) > 0 {
		j.notePlayers(&in)
	}
	if r.schedule.tickTime < r.schedule.enoughTickTime {
		r.began = time.Now()
	}
}

// notePlayers remembers whom an inbox names, for Names.
func (j *Journal) notePlayers(in *tick.In) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, join := range in.Joins {
		j.named[join.Player] = j.checkpoints
	}
	for _, post := range in.Posts {
		j.named[post.Sender] = j.checkpoints
		j.named[post.Addressee.Player] = j.checkpoints
		if _, isErasure := post.Event.(*world.Erasure); isErasure {
			j.hasErasure = true
			j.renew.Store(true) // The last checkpoint has what this takes out of the quarantine.
		}
	}
}

// After implements scheduler.Recorder.
func (j *Journal) After(w *world.World, out *tick.Out) {
	r := &j.recorder
	r.tick = out.Tick
	r.saves.take(out)
	if !r.began.IsZero() {
		r.schedule.tickTime += time.Since(r.began)
		r.began = time.Time{}
	}
	switch {
	case out.Closed: // The last save has all of this tick, and its results wait for that.
	case r.recording && r.era != j.era.Load():
		r.stopRecording()
	case r.recording:
		renew := r.wantsCheckpoint()
		r.endBatchIfDue(w, out, renew)
		if renew {
			r.takeCheckpoint(w)
		}
	case r.saved >= r.beginAfter && r.isPauseOver() && (w.HasPlayers() || j.renew.Load()):
		r.takeCheckpoint(w)
	case r.pauses != nil && !out.CanIdle && r.tick%uint64(w.Kind().TickRate) == 0:
		j.config.Inbox.Flush() // With no journal, only such a save has all movement.
	}
	if !r.recording && j.renew.Load() {
		j.config.Inbox.Nudge() // An erasure waits, so the world must not go idle before it has begun again.
	}
}

// isPauseOver allows for a date that has been set back.
func (r *recorder) isPauseOver() bool {
	return r.date >= r.beginAt || r.beginAt-r.date > 2*longestPause.Milliseconds()
}

// stopRecording follows an interruption. What the store has of the journal stays until a save has
// overtaken it.
func (r *recorder) stopRecording() {
	r.recording = false
	r.batch.Take()
	r.beginAfter = r.saves.last + 1
	if r.pauses == nil || r.date-r.beginAt > longestPause.Milliseconds() {
		r.pauses = wait.Doubling(firstPause, longestPause)
		r.pauses.RandomizationFactor = 0.5 // One failed write interrupts many worlds.
	}
	r.beginAt = r.date + r.pauses.NextBackOff().Milliseconds()
	r.journal.config.Inbox.Flush()
}

// endBatchIfDue hands the batch to the writer, if this tick is to be its last.
func (r *recorder) endBatchIfDue(w *world.World, out *tick.Out, forCheckpoint bool) {
	hasResults := false
	if len(out.ReliableMessages) > 0 {
		r.hasMessages = true
		hasResults = slices.ContainsFunc(out.ReliableMessages, mustBeJournaled)
	}
	span := (time.Duration(r.date-r.batchDate) * time.Millisecond).Abs().Milliseconds()
	newSecond := r.date/syncMillis != r.batchDate/syncMillis
	// Ticks are counted too, in case the date stands still.
	isLong := span >= r.batchMillis || r.hasMessages && span >= messageBatchMillis ||
		r.tick-r.batchAfter > uint64(w.Kind().TickRate)
	if !hasResults && out.Save == nil && !newSecond && !isLong && !out.CanIdle && !forCheckpoint {
		return
	}

	j := r.journal
	head := recording.BatchHead{After: r.batchAfter, Needs: r.saves.needs, Hash: w.Hash()}
	batch := r.batch.Take()
	entry := &write{
		encode:  func() []byte { return batch.Entry(j.config.Codec, head) },
		size:    batch.Size(),
		tick:    r.tick,
		awaited: hasResults || out.Save != nil && (!newSecond || isAwaited(out)),
		sync:    out.Save != nil || newSecond || out.CanIdle,
	}
	r.schedule.bytes += batch.Size()
	r.beginBatch()

	j.mu.Lock()
	defer j.mu.Unlock()
	if r.era == j.era.Load() {
		j.enqueue(entry)
	}
}

func (r *recorder) beginBatch() {
	r.batchAfter = r.tick
	r.batchDate = r.date
	r.hasMessages = false
}

// mustBeJournaled reports whether a message is the result of a command that has changed something.
func mustBeJournaled(m tick.ReliableMessage) bool { return m.IsResult() && !m.Undone }

// isAwaited reports whether somebody is known to wait for a tick's save.
func isAwaited(out *tick.Out) bool {
	return len(out.Save.CommandResults)+len(out.Save.Posts)+len(out.Entered)+len(out.Left) > 0
}
