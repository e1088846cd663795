package journal

import (
	"cmp"
	"maps"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/recording"
)

// The time between two checkpoints bounds how long a replay takes. It grows with a world's size, so that
// checkpoints take about the same small share of any world's time.
const (
	localPeriod     = 10 * time.Second
	remotePeriod    = 20 * time.Second // A database's writes cost more than a file's.
	periodPerEntity = 100 * time.Microsecond
	// The checkpoint of a world with manyEntities waits for up to maxPeriods, while the ticks since the last
	// have taken little time. That is less than maxReplayTime, and less than tickTimePerEntity, which is about
	// thirty times what a checkpoint takes.
	manyEntities      = 1000
	maxPeriods        = 10
	maxReplayTime     = 2 * time.Second
	tickTimePerEntity = 15 * time.Microsecond
	// A checkpoint comes sooner if the batches since the last have this many bytes, and this many more
	// for each entity.
	maxBatchBytes       = 8 << 20
	batchBytesPerEntity = 64
)

// checkpointSchedule says when the next checkpoint is due. It counts ticks, so an idle world takes none.
type checkpointSchedule struct {
	earliest, latest         uint64 // These are ticks.
	tickTime, enoughTickTime time.Duration
	bytes, maxBytes          int
}

func (s *checkpointSchedule) isDue(now uint64) bool {
	return now >= s.earliest && s.tickTime >= s.enoughTickTime || now >= s.latest || s.bytes >= s.maxBytes
}

func (r *recorder) wantsCheckpoint() bool {
	j := r.journal
	if !r.schedule.isDue(r.tick) && !j.renew.Load() {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.storing
}

// takeCheckpoint copies the world, and leaves the rest to another goroutine. If the journal has not begun,
// it begins here.
func (r *recorder) takeCheckpoint(w *world.World) {
	j := r.journal
	isFirst := !r.recording
	job, ok := j.beginCheckpoint(isFirst, w.PlayerIDs())
	if !ok || !isFirst && job.era != r.era {
		j.endCheckpoint(job, errInterrupted)
		return
	}
	r.recording = true
	r.era = job.era
	r.beginBatch()
	r.scheduleCheckpoint(w, isFirst)

	job.finish = w.BeginCheckpoint()
	job.needs = max(r.saves.last, r.saves.needs)
	job.origin = recording.Origin{
		Types:      j.writer.types,
		Tick:       r.tick,
		Serial:     j.config.Serial,
		Save:       r.saves.last,
		SaveHeader: codec.EncodeHeader(r.saves.header),
	}
	go func() { j.endCheckpoint(job, j.store(job)) }()
}

func (r *recorder) scheduleCheckpoint(w *world.World, isFirst bool) {
	entities := w.Table().Len()
	period := cmp.Or(r.journal.config.CheckpointPeriod, r.checkpointPeriod)
	ticks := uint64(w.TicksIn(max(period, time.Duration(entities)*periodPerEntity)))
	if isFirst { // Worlds that opened together then take their later checkpoints at different times.
		ticks -= w.Header().Instance % (ticks/2 + 1)
	}
	r.schedule = checkpointSchedule{
		earliest: r.tick + ticks,
		latest:   r.tick + maxPeriods*ticks,
		maxBytes: maxBatchBytes + entities*batchBytesPerEntity,
	}
	if entities >= manyEntities {
		r.schedule.enoughTickTime = min(maxReplayTime, time.Duration(entities)*tickTimePerEntity)
	}
}

// checkpointJob is a checkpoint on its way to the store.
type checkpointJob struct {
	era      uint64
	count    uint64 // It is the journal's checkpoint of this number, or 0 if it was never begun.
	keepFrom int64  // This is the number of the first entry after the checkpoint.
	// needs is the number of a save. A replay cannot hand out the saves from before its checkpoint, so
	// those must be committed first.
	needs          uint64
	renews, scrubs bool // The journal's renew and hasErasure were set.
	origin         recording.Origin
	finish         func() *tick.Checkpoint
}

// beginCheckpoint reports false if another checkpoint is still on its way.
func (j *Journal) beginCheckpoint(isFirst bool, players []string) (job checkpointJob, ok bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.storing || j.state == ended {
		return job, false
	}
	job.renews = j.renew.Swap(false)
	job.scrubs = j.hasErasure
	j.hasErasure = false
	j.storing = true
	j.checkpoints++
	for _, player := range players {
		j.named[player] = j.checkpoints
	}
	if isFirst {
		j.state = beginning
		dropOld := &write{}
		dropOld.change.DropBelow = j.nextEntry
		j.enqueue(dropOld)
	}
	job.era = j.era.Load()
	job.count = j.checkpoints
	job.keepFrom = j.nextEntry
	return job, true
}

// store encodes a checkpoint and writes it. The write of its last piece deletes all that came before it.
func (j *Journal) store(job checkpointJob) error {
	c := &j.config
	var pieces [][]byte
	err := catchPanic(func() {
		config := c.World
		config.Checkpoint = job.finish()
		pieces = recording.HeaderEntries(j.writer.game, c.Codec, config, job.origin)
	})
	if err != nil {
		return err
	}
	isOver := func() bool { return j.state == ended || j.era.Load() != job.era }
	if !j.await(nil, nil, func() bool { return j.committed.number >= job.needs || isOver() }) {
		return c.Context.Err()
	}
	for i, piece := range pieces {
		entry := &write{awaited: len(pieces) > 1, done: make(chan error, 1)}
		entry.change.Data = piece
		if i == len(pieces)-1 {
			entry.change.DropBelow = job.keepFrom
		}
		if err := j.writePiece(entry, isOver); err != nil {
			return err
		}
	}
	if job.scrubs {
		return j.writer.store.ScrubJournals(c.Context)
	}
	return nil
}

// writePiece calls isOver with mu held.
func (j *Journal) writePiece(entry *write, isOver func() bool) error {
	size := int64(len(entry.change.Data))
	if err := j.writer.pieces.Acquire(j.config.Context, size); err != nil {
		return err
	}
	defer j.writer.pieces.Release(size)
	j.mu.Lock()
	entry.awaited = entry.awaited || j.state == beginning
	if isOver() {
		entry.answer(errInterrupted)
	} else {
		j.enqueue(entry)
	}
	j.mu.Unlock()
	return j.awaitWrite(entry)
}

func (j *Journal) endCheckpoint(job checkpointJob, err error) {
	if job.count == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.storing = false
	if err != nil && job.renews {
		j.renew.Store(true)
		j.hasErasure = j.hasErasure || job.scrubs
	}
	if j.renew.Load() {
		j.config.Inbox.Nudge()
	}
	if err != nil {
		j.interrupt(job.era, err)
		j.announceChange()
		return
	}
	j.stored = job.count
	// A checkpoint may still have those who left just before it, in the save that it is collecting.
	maps.DeleteFunc(j.named, func(_ string, seen uint64) bool { return seen+1 < job.count })
	if j.state == beginning && j.era.Load() == job.era {
		j.state = replayable
		j.written = max(j.written, job.origin.Tick)
	}
	j.announceChange()
}
