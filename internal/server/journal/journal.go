package journal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// MovementInterval is for how long a world that has a journal may leave plain movement out of its saves.
const MovementInterval = 30 * time.Second

const (
	// maxSyncWait is how long a commit waits for the journal to have the save's tick on the disk.
	maxSyncWait = time.Second
	// entriesPerID spreads the numbers of a world's runs apart. See Config.FirstID.
	entriesPerID = 1 << 10
)

// Config is what a journal needs of its room.
type Config struct {
	// World is what the run's world is made from, without its state.
	World world.Config
	Codec *codec.Codec // It has the store's numbers for the game's shapes.
	// Context ends when the room may no longer write to the store.
	Context context.Context
	// Serial is the store's serial for the world before the run's first save.
	Serial int64
	// FirstID is the run's first id for entities, which is far above that of any earlier run. Entries are
	// numbered from a multiple of it, so a late write of an earlier run never takes the place of one.
	FirstID uint64
	// CheckpointPeriod is the time between a small world's checkpoints, or 0 for the default.
	CheckpointPeriod time.Duration

	Inbox Inbox
	// OnInterrupted is told why the journal has stopped. It must not wait.
	OnInterrupted func(why error)
}

// Inbox is the world's inbox.
type Inbox interface {
	// Nudge sees that the world has another tick.
	Nudge()
	// Flush asks for a save as soon as possible.
	Flush() uint64
}

// Journal is the journal of one run of a saved world. It begins once the world has players and its first
// save is committed. If a write fails, it is interrupted, and begins again from a new checkpoint.
type Journal struct {
	config   Config
	writer   *Writer
	recorder recorder // Only the world's turn uses it.

	era     atomic.Uint64 // It goes up with each interruption, while mu is held.
	holding atomic.Bool   // Some result waits for the journal.
	renew   atomic.Bool   // A checkpoint is wanted at once.

	mu        sync.Mutex
	changed   chan struct{} // It is nil, or is closed when one of the fields below next changes.
	state     state
	nextEntry int64
	written   uint64 // The last tick that the store has, in this era.
	synced    uint64 // The last tick that would survive a loss of power, in this era.
	committed struct{ number, tick uint64 }
	// checkpoints counts those that have been taken, and stored is the count of the last that the store has.
	checkpoints, stored uint64
	storing             bool // A checkpoint is on its way to the store.
	hasErasure          bool // An inbox since the last checkpoint has erased a player from the quarantine.
	// named gives the players whom the store's entries may name, each with the count of checkpoints when
	// they were last seen.
	named map[string]uint64
}

type state uint8

const (
	notBegun   state = iota // The store has nothing that could be replayed.
	beginning               // The store is being given batches, but lacks their checkpoint.
	replayable              // The store has a checkpoint, and all that has been written since.
	ended
)

// New makes the journal of a run that is about to start.
func (w *Writer) New(config Config) *Journal {
	j := &Journal{config: config, writer: w, named: map[string]uint64{}}
	j.nextEntry = int64(config.FirstID) * entriesPerID
	j.recorder.init(j)
	return j
}

// Committed takes a save that the store has committed.
func (j *Journal) Committed(save *tick.Save) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.committed.number = save.Number
	j.committed.tick = save.Header.Tick
	j.announceChange()
}

// AwaitSync comes before a save's commit. A save may leave out movement, which a journal can supply only
// if it reaches that save. So after a loss of power the journal must not be behind the store.
func (j *Journal) AwaitSync(save *tick.Save) {
	j.awaitFor(maxSyncWait, func() bool {
		return j.state != replayable || j.synced >= save.Header.Tick
	})
}

// Stop follows the world's last tick.
func (j *Journal) Stop() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state = ended
	j.announceChange()
}

// Close follows Stop, and waits until the store has been given all of the journal's writes. It reports
// whether the store may have entries, and whether those need a scrub once they are deleted.
func (j *Journal) Close() (hasEntries, needsScrub bool) {
	j.await(nil, nil, func() bool { return !j.storing })
	last := &write{awaited: true, done: make(chan error, 1)}
	j.mu.Lock()
	hasEntries, needsScrub = j.checkpoints > 0, j.hasErasure
	if hasEntries {
		j.enqueue(last)
	}
	j.mu.Unlock()
	if hasEntries {
		_ = j.awaitWrite(last) // It changes nothing, and only marks the end of the queue.
	}
	return hasEntries, needsScrub
}

// Names reports whether the store's entries may name a player.
func (j *Journal) Names(player string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, isNamed := j.named[player]
	return isNamed
}

// Renew replaces the store's entries with a new checkpoint. It reports false if the run or ctx ends first.
func (j *Journal) Renew(ctx context.Context) (renewed bool) {
	j.mu.Lock()
	wanted := j.checkpoints + 1
	j.renew.Store(true)
	j.mu.Unlock()
	j.config.Inbox.Nudge()
	j.await(ctx.Done(), nil, func() bool {
		renewed = j.stored >= wanted
		return renewed || j.state == ended
	})
	return renewed
}

// covers reports whether a tick would survive the end of the process. needs is the number of the save
// that has the last join up to that tick. mu is held.
func (j *Journal) covers(number, needs uint64) bool {
	replayed := j.state == replayable && number <= j.written && needs <= j.committed.number
	return replayed || number <= j.committed.tick
}

// enqueue gives a write its number, and hands it to the writer. mu is held.
func (j *Journal) enqueue(entry *write) {
	entry.journal = j
	entry.era = j.era.Load()
	entry.change.World = tick.WorldID{Kind: j.config.World.Kind.Name, Key: j.config.World.Key}
	entry.change.JournalEntry = store.JournalEntry{Number: j.nextEntry, Data: entry.change.Data}
	j.nextEntry++
	if !j.writer.add(entry) {
		j.interrupt(entry.era, errQueueFull)
		entry.answer(errQueueFull)
	}
}

func (entry *write) answer(err error) {
	if entry.done != nil {
		entry.done <- err
	}
}

func (j *Journal) awaitWrite(entry *write) error {
	select {
	case err := <-entry.done:
		return err
	case <-j.config.Context.Done():
		return j.config.Context.Err()
	}
}

// noteWrite takes the outcome of a write.
func (j *Journal) noteWrite(entry *write, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil {
		j.interrupt(entry.era, err)
	} else if entry.era == j.era.Load() {
		j.written = max(j.written, entry.tick)
		j.announceChange()
	}
	entry.answer(err)
}

// noteSync takes the outcome of the sync that followed a write.
func (j *Journal) noteSync(entry *write, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil {
		j.interrupt(entry.era, err)
	} else if entry.era == j.era.Load() {
		j.synced = entry.tick
		j.announceChange()
	}
}

// interrupt ends an era, unless it has ended already. mu is held.
func (j *Journal) interrupt(era uint64, why error) {
	if !j.era.CompareAndSwap(era, era+1) || j.state == ended {
		return
	}
	j.state = notBegun
	j.written = 0
	j.synced = 0
	j.announceChange()
	if j.config.Context.Err() == nil {
		j.config.OnInterrupted(why)
		j.config.Inbox.Nudge()
	}
}

// announceChange wakes whoever waits for the journal. mu is held.
func (j *Journal) announceChange() {
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
	if j.holding.Load() {
		j.config.Inbox.Nudge() // The next tick's update carries the results.
	}
}

// await waits until a condition holds under mu, or the room may no longer write. It also gives up when
// cancel or timeout is ready. Both may be nil.
func (j *Journal) await(cancel <-chan struct{}, timeout <-chan time.Time, condition func() bool) (met bool) {
	for {
		j.mu.Lock()
		met = condition()
		if !met && j.changed == nil {
			j.changed = make(chan struct{})
		}
		changed := j.changed
		j.mu.Unlock()
		if met {
			return true
		}
		select {
		case <-changed:
			continue
		case <-cancel:
		case <-timeout:
		case <-j.config.Context.Done():
		}
		return false
	}
}

func (j *Journal) awaitFor(limit time.Duration, condition func() bool) (met bool) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	return j.await(nil, timer.C, condition)
}
