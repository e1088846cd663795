package room

import (
	"context"
	"log/slog"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/wait"
)

// sectorsAtOnce is the most sectors in one query. It keeps the nearest from waiting for the rest.
const sectorsAtOnce = 128

// sectorLoader fetches a Large world's sectors. It has a queue of its own, so that a slow save holds up
// no load.
type sectorLoader struct {
	tasks taskQueue

	// The publisher sets these at the world's first request.
	ctx    context.Context
	cancel context.CancelFunc

	mu     sync.Mutex
	wanted []tick.Sector // The world asks for each sector once.
}

// loadSectors never waits.
func (s *saver) loadSectors(sectors []tick.Sector) {
	l := &s.sectors
	if l.ctx == nil {
		l.ctx, l.cancel = context.WithCancel(s.room.writing())
		l.tasks.start()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.wanted) == 0 { // Otherwise a task is already queued or running, and will see these.
		l.tasks.add(s.loadWantedSectors)
	}
	l.wanted = append(l.wanted, sectors...)
}

// stop follows the world's last tick.
func (l *sectorLoader) stop() {
	if l.cancel != nil {
		l.cancel()
	}
}

func (l *sectorLoader) nextBatch() []tick.Sector {
	l.mu.Lock()
	defer l.mu.Unlock()
	batch := l.wanted[:min(len(l.wanted), sectorsAtOnce)]
	l.wanted = l.wanted[len(batch):]
	return batch
}

func (s *saver) loadWantedSectors() {
	r, ctx := s.room, s.sectors.ctx
	for ctx.Err() == nil {
		batch := s.sectors.nextBatch()
		if len(batch) == 0 {
			return
		}
		load := func() error {
			loaded, unreadable, err := s.saves.Sectors(ctx, batch)
			r.runner.Inbox.Loaded(loaded)
			if unreadable != nil {
				r.log(slog.LevelError, "a sector cannot be read, and stays unloaded", "error", unreadable)
			}
			return err
		}
		_ = wait.Retry(ctx, load, func(err error) bool {
			r.log(slog.LevelError, "sectors could not be loaded, and will be tried again", "error", err)
			return true
		})
	}
}
