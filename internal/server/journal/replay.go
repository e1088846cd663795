package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/store"
)

// stuckTime is how long a replay may go without ending a tick. Every tick in a journal has ended once.
const stuckTime = time.Minute

// ErrOvertaken says that the store's save is newer than the journal's last tick. That save then has every
// command that was answered.
var ErrOvertaken = errors.New("the world's save is newer than its journal")

var errOtherHistory = errors.New("the world's save is not one that the journal leads to")

// Replayer replays one journal.
type Replayer struct {
	Game    *rules.Game
	Codec   *codec.Codec
	Journal *recording.Journal
	// Stored is what the store has of the world.
	Stored   store.WorldRecord
	Listened func(event reflect.Type) bool

	world    atomic.Pointer[world.World]
	progress atomic.Uint64

	// committed is the number that the stored save had in the journal's run, and last is that of the
	// latest save which the replay has handed out.
	committed, last uint64
	recovery        Recovery
}

// Recovery is what a replay has found.
type Recovery struct {
	// Saves bring the store up to date, and are numbered from 1. The last is that of a clean shutdown.
	Saves []*tick.Save
	// Checkpoint is the world after those saves.
	Checkpoint *tick.Checkpoint
	// Ticks and Commands count what has happened since the stored save.
	Ticks, Commands int
}

// Replay runs the journal's ticks in a world of its own, and checks each batch's hash. Nothing that they
// send reaches anybody, except through the saves. After an error the world must start from its save.
func (r *Replayer) Replay(ctx context.Context) (*Recovery, error) {
	outcome := make(chan error, 1)
	go func() {
		err := errors.New("runtime.Goexit was called")
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the replay panicked: %q", fmt.Sprint(cause))
			}
			outcome <- err
		}()
		err = r.run()
	}()

	checks := time.NewTicker(stuckTime)
	defer checks.Stop()
	for before := uint64(0); ; {
		select {
		case err := <-outcome:
			if err != nil {
				return nil, err
			}
			return &r.recovery, nil
		case <-ctx.Done():
			r.halt()
			return nil, ctx.Err()
		case <-checks.C:
		}
		now := r.progress.Load()
		if now == before {
			r.halt()
			return nil, fmt.Errorf("a tick of the replay has not ended in %v", stuckTime)
		}
		before = now
	}
}

func (r *Replayer) halt() {
	if w := r.world.Load(); w != nil {
		w.Halt()
	}
}

func (r *Replayer) run() error {
	origin := r.Journal.Origin
	if r.Stored.Serial < origin.Serial+int64(origin.Save) {
		return errOtherHistory
	}
	r.committed = uint64(r.Stored.Serial - origin.Serial)
	if err := r.checkSave(origin.Save, origin.SaveHeader); err != nil {
		return err
	}
	config, err := r.Journal.Config(r.Game, r.Codec)
	if err != nil {
		return err
	}
	config.Listened = r.Listened
	w := world.New(r.Game, config)
	r.world.Store(w)

	cutShort := false
	for batch, err := range r.Journal.Batches(r.Game, r.Codec) {
		if err != nil {
			return err
		}
		if batch.Needs > r.committed || r.wasFinishedAt(w) {
			cutShort = true
			break // No command from here on has been answered.
		}
		if err := r.runBatch(w, batch); err != nil {
			return err
		}
	}
	if r.last < r.committed && !r.wasFinishedAt(w) {
		return ErrOvertaken
	}
	r.takeSave(w.Suspend(cutShort))
	r.recovery.Checkpoint = w.Checkpoint()
	return nil
}

// wasFinishedAt reports whether the stored save is the last save of an earlier replay that ended here.
func (r *Replayer) wasFinishedAt(w *world.World) bool {
	return r.last+1 == r.committed && bytes.Equal(codec.EncodeHeader(w.Header()), r.Stored.Header)
}

func (r *Replayer) runBatch(w *world.World, batch recording.Batch) error {
	for _, in := range batch.Inboxes {
		if in.Saved > r.committed {
			return errors.New("the store lacks a save that it had committed")
		}
		if r.last >= r.committed {
			r.count(&in)
		}
		out := w.Step(in)
		r.progress.Add(1)
		if out.Closed {
			return fmt.Errorf("the world closed in tick %d of the replay", out.Tick)
		}
		if out.Save != nil {
			if err := r.checkSave(out.Save.Number, codec.EncodeHeader(out.Save.Header)); err != nil {
				return err
			}
			r.takeSave(out.Save)
		}
		w.Reuse(out.Frame)
	}
	if w.Hash() == batch.Hash {
		return nil
	}
	cause := "the build has changed"
	if r.Journal.OfThisBuild() {
		cause = "the game is not deterministic"
	}
	return fmt.Errorf("one of the ticks from %d to %d came out differently, so %s", batch.After+1, w.Tick(), cause)
}

func (r *Replayer) count(in *tick.In) {
	r.recovery.Ticks++
	for i := range in.Acts {
		if in.Acts[i].Kind == tick.Command {
			r.recovery.Commands++
		}
	}
}

// checkSave notes a save of the journal's run. If the store has the save of that number, both must agree.
func (r *Replayer) checkSave(number uint64, header []byte) error {
	r.last = number
	if number == r.committed && !bytes.Equal(header, r.Stored.Header) {
		return errOtherHistory
	}
	return nil
}

func (r *Replayer) takeSave(save *tick.Save) {
	if save.Number > r.committed {
		save.Number -= r.committed
		r.recovery.Saves = append(r.recovery.Saves, save)
	}
}
