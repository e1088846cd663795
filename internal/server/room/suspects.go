package room

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/wait"
)

const (
	// maxSuspects is how many worlds' stuck calls are remembered until those worlds next run.
	maxSuspects = 10_000
	// maxCrashReport is how many bytes are read of a crash report. The goroutine that crashed comes first.
	maxCrashReport = 1 << 20

	endedTheProcess = "the server ended while this call was using up its stack or its memory"
)

// suspects tells a world's next run which call brought down the last, so that it can block that call.
// A call that got stuck is remembered in memory. A call that may end the process is noted in the store.
type suspects struct {
	anyStored bool // The store had some at the start.

	mu    sync.Mutex
	stuck map[tick.WorldID]*world.Quarantined
}

// LoadSuspects comes before any room opens. If crashFile is not empty, it notes in the store which call
// that report blames for the last crash, and has Go write the next report there.
func (h *Host) LoadSuspects(ctx context.Context, crashFile string) error {
	if crashFile != "" {
		if err := h.takeCrashReport(ctx, crashFile); err != nil {
			return fmt.Errorf("the report of the last crash: %w", err)
		}
	}
	posts, err := h.Repository.PostsTo(ctx, tick.Suspects, 0)
	h.suspects.anyStored = len(posts) > 0
	h.suspects.stuck = map[tick.WorldID]*world.Quarantined{}
	return err
}

func (h *Host) takeCrashReport(ctx context.Context, path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := io.ReadAll(io.NewSectionReader(file, 0, maxCrashReport))
	if suspect := world.SuspectIn(string(report)); suspect != nil {
		note := tick.Post{ID: rand.Text(), To: tick.Suspects, Event: suspect}
		err = errors.Join(err, h.Repository.SendPost(ctx, note))
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(0), debug.SetCrashOutput(file, debug.CrashOptions{}))
}

func (s *suspects) noteStuck(id tick.WorldID, call tick.Call, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.stuck) < maxSuspects {
		s.stuck[id] = world.Suspect(call, reason)
	}
}

func (s *suspects) takeStuck(id tick.WorldID) *world.Quarantined {
	s.mu.Lock()
	defer s.mu.Unlock()
	suspect := s.stuck[id]
	delete(s.stuck, id)
	return suspect
}

// noteSuspect notes in the store that a call may be about to end the process. The result takes the note
// back. Neither waits.
func (r *Room) noteSuspect(call tick.Call) (withdraw func()) {
	h := r.host
	note := tick.Post{ID: rand.Text(), To: tick.Suspects, Event: world.Suspect(call, endedTheProcess)}
	note.From = r.Run.ID
	callEnded := make(chan struct{})
	go func() {
		_ = h.Repository.SendPost(h.Saving, note) // With no store there is nothing else to try in time.
		select {
		case <-callEnded:
			remove := func() error { return h.Repository.DeletePosts(h.Saving, []string{note.ID}) }
			_ = wait.Retry(h.Saving, remove, wait.Always)
		case <-h.Saving.Done():
		}
	}()
	return func() { close(callEnded) }
}

// blockSuspects tells the world's first tick which calls brought down its earlier runs.
func (r *Room) blockSuspects() {
	h := r.host
	if suspect := h.suspects.takeStuck(r.Run.ID); suspect != nil {
		r.block(tick.Delivery{Event: suspect})
	}
	// In a cluster, another node may have died since this one started.
	if !h.suspects.anyStored && !h.Cluster.HasPeers() {
		return
	}
	notes, err := h.Repository.Suspects(r.writing(), r.Run.ID)
	for _, note := range notes {
		r.block(note)
		call := note.Event.(*world.Quarantined).Call
		h.Log.Limited(slog.LevelError, "game code ended a server, and is blocked", r.Run.ID.Kind+call.Code,
			"world", r.Run.ID.String(), "in", cmp.Or(call.Code, call.Detail))
		// A saved world deletes the note in the save that has the block.
		if r.saver == nil && err == nil && !world.IsStart(&call) {
			err = h.Repository.DeletePosts(r.writing(), []string{note.ID})
		}
	}
	if err != nil && r.writing().Err() == nil {
		h.Log.Limited(slog.LevelWarn, "the store could not say which calls have ended a server", "",
			"world", r.Run.ID.String(), "error", err)
	}
}

func (r *Room) block(suspect tick.Delivery) {
	r.runner.Inbox.Send(func(in *tick.In) { in.Posts = append(in.Posts, suspect) })
}

// UnblockStart deletes the notes that keep a world from running its OnStart. Such a world never makes
// the save that would delete them.
func (h *Host) UnblockStart(ctx context.Context, id tick.WorldID) error {
	notes, err := h.Repository.Suspects(ctx, id)
	var ids []string
	for _, note := range notes {
		if item := note.Event.(*world.Quarantined); world.IsStart(&item.Call) || item.Fingerprints(id) {
			ids = append(ids, note.ID)
		}
	}
	if len(ids) == 0 {
		return err
	}
	return errors.Join(err, h.Repository.DeletePosts(ctx, ids))
}
