package node

import (
	"context"
	"log/slog"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/repository"
)

// sectorsAtOnce is the most sectors in one query. It keeps the nearest from waiting for the rest.
const sectorsAtOnce = 128

// loader fetches a Large world's sectors beside its keeper, so that a slow save holds up no load.
type loader struct {
	wake chan struct{}

	mu     sync.Mutex
	wanted []tick.Sector // the world asks for each once
}

func (l *loader) ask(sectors []tick.Sector) {
	if len(sectors) > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.wanted = append(l.wanted, sectors...)
		signal(l.wake)
	}
}

func (l *loader) next() []tick.Sector {
	l.mu.Lock()
	defer l.mu.Unlock()
	batch := l.wanted[:min(len(l.wanted), sectorsAtOnce)]
	l.wanted = l.wanted[len(batch):]
	return batch
}

func (l *loader) run(ctx context.Context, r *room, saves *repository.WorldSaves) {
	complain := func(message string, err error) {
		r.node.log.Limited(slog.LevelError, message, r.id.Kind, "world", r.id.String(), "error", err)
	}
	for ctx.Err() == nil {
		batch := l.next()
		if len(batch) == 0 {
			woken(ctx, l.wake)
			continue
		}
		_ = retry(ctx, func() error {
			loaded, unreadable, err := saves.Sectors(ctx, batch)
			r.runner.Inbox.Loaded(loaded)
			if unreadable != nil {
				complain("a sector cannot be read, and stays unloaded", unreadable)
			}
			return err
		}, func(err error) bool {
			complain("sectors could not be loaded, and will be tried again", err)
			return true
		})
	}
}
