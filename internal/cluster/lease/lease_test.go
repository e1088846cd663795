package lease

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/storage/store"
)

// absentRegistry answers no renewal.
type absentRegistry struct{ store.Registry }

func (absentRegistry) Renew(context.Context, store.NodeID, store.Status) ([]store.Node, error) {
	return nil, errors.New("the database is away")
}

type timedFreezer struct{ frozenAt time.Time }

func (f *timedFreezer) Freeze()          { f.frozenAt = time.Now() }
func (*timedFreezer) CheckFrozen() error { return nil }
func (*timedFreezer) Thaw()              { panic("it thawed with no renewal") }

func TestNodeFreezesBeforeItCanBeEvictedAndGivesUpAtTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := logging.New(slog.New(slog.DiscardHandler))
		defer log.Close(t.Context())
		config := Config{Registry: absentRegistry{}, Log: log, Status: func() store.Status { return store.Status{} }}
		began := time.Now()
		l := New(t.Context(), config, 1, began)
		var node timedFreezer
		err := l.Keep(t.Context(), &node)
		if ran := node.frozenAt.Sub(began); ran != runTime {
			t.Errorf("it froze after %v", ran)
		}
		frozen := time.Since(node.frozenAt)
		if err == nil || !l.Lapsed() || frozen < FreezeLimit || frozen > FreezeLimit+BeatPeriod {
			t.Errorf("it gave up after %v: %v", frozen, err)
		}
	})
}
