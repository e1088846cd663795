// Package journal lets a saved world survive a crash with every command that it has answered.
//
// A [Journal] follows one run of a world. It stores an exact checkpoint now and then, and the inboxes of
// all ticks since, in batches. A [Writer] puts the batches of all a server's worlds into shared writes.
// [Results] keeps a command's result from its client until the journal has the command's tick. After a
// crash, [Replay] runs those ticks again, and returns the saves that the store lacks.
//
// Nothing between worlds rests on a journal. Durable commands, stored posts and travel wait for a commit.
package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// gatherTime is how long an entry that nobody waits for waits for others to share its write.
	gatherTime = 20 * time.Millisecond
	// maxQueuedBytes is how much of batches may wait for the store. A journal that would add more is
	// interrupted.
	maxQueuedBytes = 64 << 20
	// maxPieceBytes is how much of checkpoints may wait for the store. The rest waits its turn, so that a
	// burst of checkpoints holds up no batch for long.
	maxPieceBytes = 4 << 20
)

var errQueueFull = fmt.Errorf("more than %d MiB are waiting for the store", maxQueuedBytes>>20)

// Writer writes the journals of one server. Any goroutine may use it. It never tries a write again,
// since a world can begin a new journal, and has its saves meanwhile.
type Writer struct {
	game    *rules.Game
	types   uint64 // This is the game's recording.TypesHash.
	store   store.Journals
	queued  wait.Signal
	awaited wait.Signal
	written wait.Signal
	pieces  *semaphore.Weighted // It counts bytes.
	// writingSince is when the write in progress began, or nil if there is none.
	writingSince atomic.Pointer[time.Time]

	mu          sync.Mutex
	queue       []*write
	queuedBytes int
	unsynced    []*write // These have been written, and wait for a sync.
}

// write is one change to one journal.
type write struct {
	journal *Journal
	era     uint64 // The journal's era when the write was queued.
	change  store.JournalChange
	encode  func() []byte // It makes the change's data, unless it is nil.
	size    int           // It is about how many bytes a batch has, and 0 for any other change.

	tick    uint64     // It is the last tick of a batch, and 0 for any other change.
	awaited bool       // Somebody waits for it.
	sync    bool       // It is to survive a loss of power as soon as may be.
	done    chan error // It is nil, or has room for the outcome.
}

// NewWriter starts a writer, which runs until ctx ends.
func NewWriter(ctx context.Context, game *rules.Game, journals store.Journals) *Writer {
	w := &Writer{
		game:    game,
		types:   recording.TypesHash(game),
		store:   journals,
		queued:  wait.NewSignal(),
		awaited: wait.NewSignal(),
		written: wait.NewSignal(),
		pieces:  semaphore.NewWeighted(maxPieceBytes),
	}
	go w.writeAll(ctx)
	go w.syncAll(ctx)
	return w
}

// add never waits. It reports false if too much is queued.
func (w *Writer) add(entry *write) bool {
	w.mu.Lock()
	fits := entry.size == 0 || w.queuedBytes+entry.size <= maxQueuedBytes
	if fits {
		w.queue = append(w.queue, entry)
		w.queuedBytes += entry.size
	}
	isFirst := len(w.queue) == 1
	w.mu.Unlock()
	if entry.awaited {
		w.awaited.Notify()
	} else if isFirst {
		w.queued.Notify()
	}
	return fits
}

func (w *Writer) writeAll(ctx context.Context) {
	gathered := time.NewTimer(gatherTime)
	gathered.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.queued:
			gathered.Reset(gatherTime)
			continue
		case <-w.awaited:
			gathered.Stop()
		case <-gathered.C:
		}
		w.mu.Lock()
		writes := w.queue
		w.queue = nil
		w.queuedBytes = 0
		w.mu.Unlock()
		w.writingSince.Store(new(time.Now()))
		w.writeTogether(ctx, writes)
		w.writingSince.Store(nil)
	}
}

// isQuick reports whether a write that is asked for now is likely to be done within a time.
func (w *Writer) isQuick(within time.Duration) bool {
	since := w.writingSince.Load()
	return w.store.JournalsAreLocal() && (since == nil || time.Since(*since) < within)
}

func (w *Writer) writeTogether(ctx context.Context, queued []*write) {
	writes := queued[:0]
	changes := make([]store.JournalChange, 0, len(queued))
	for _, entry := range queued {
		if err := entry.prepare(); err != nil {
			entry.journal.noteWrite(entry, err)
			continue
		}
		writes = append(writes, entry)
		if entry.change.Data != nil || entry.change.DropBelow > 0 {
			changes = append(changes, entry.change)
		}
	}
	var err error
	if len(changes) > 0 {
		err = w.store.WriteJournals(ctx, changes)
	}
	var unsynced []*write
	for _, entry := range writes {
		entry.journal.noteWrite(entry, err)
		if entry.sync && err == nil {
			unsynced = append(unsynced, entry)
		}
	}
	if len(unsynced) > 0 {
		w.mu.Lock()
		w.unsynced = append(w.unsynced, unsynced...)
		w.mu.Unlock()
		w.written.Notify()
	}
}

var errInterrupted = errors.New("an earlier write to the journal has failed")

// prepare encodes a write, or returns why it is not to be made.
func (entry *write) prepare() (err error) {
	j := entry.journal
	if err := j.config.Context.Err(); err != nil {
		return err
	}
	addsEntry := entry.encode != nil || entry.change.Data != nil
	if addsEntry && entry.era != j.era.Load() {
		return errInterrupted
	}
	if entry.encode == nil {
		return nil
	}
	return catchPanic(func() { entry.change.Data = entry.encode() })
}

func catchPanic(encode func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a value could not be encoded: %v", cause)
		}
	}()
	encode()
	return nil
}

// syncAll has a goroutine of its own, so that no write waits for the disk.
func (w *Writer) syncAll(ctx context.Context) {
	for w.written.Wait(ctx) {
		w.mu.Lock()
		writes := w.unsynced
		w.unsynced = nil
		w.mu.Unlock()
		if len(writes) == 0 {
			continue
		}
		err := w.store.SyncJournals(ctx)
		for _, entry := range writes {
			entry.journal.noteSync(entry, err)
		}
	}
}
