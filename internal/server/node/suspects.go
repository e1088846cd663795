package node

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
)

// maxSuspects is how many worlds' stuck calls are remembered until those worlds next run.
const maxSuspects = 10_000

const endedTheProcess = "the server ended while this call was using up its stack or its memory"

// suspects carries word of a call that has brought down one run of a world to the next, which then blocks that call.
// The word of a stuck call waits in memory, and that of one which may end the process in the store.
type suspects struct {
	stored bool // The store had some at the start.

	mu    sync.Mutex
	stuck map[tick.WorldID]*world.Quarantined
}

func (s *suspects) setUp(ctx context.Context, n *Node) error {
	if err := n.takeCrashReport(ctx); err != nil {
		return fmt.Errorf("the report of the last crash: %w", err)
	}
	posts, err := n.archive.PostsTo(ctx, tick.Suspects, 0)
	s.stored, s.stuck = len(posts) > 0, map[tick.WorldID]*world.Quarantined{}
	return err
}

// maxCrashReport is how many bytes are read of a crash report. The goroutine that crashed comes first.
const maxCrashReport = 1 << 20

// takeCrashReport notes in the store which call crashed the last server, if one did, and has Go write the next report.
func (n *Node) takeCrashReport(ctx context.Context) error {
	if n.config.CrashFile == "" {
		return nil
	}
	file, err := os.OpenFile(n.config.CrashFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := io.ReadAll(io.NewSectionReader(file, 0, maxCrashReport))
	if suspect := world.SuspectIn(string(report)); suspect != nil {
		err = errors.Join(err, n.archive.SendPost(ctx, tick.Post{ID: rand.Text(), To: tick.Suspects, Event: suspect}))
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
	defer delete(s.stuck, id)
	return s.stuck[id]
}

// suspect notes in the store that a call may be about to end the process. The result takes the note back. Neither waits.
func (r *room) suspect(call tick.Call) (acquit func()) {
	n := r.node
	note := tick.Post{ID: rand.Text(), To: tick.Suspects, Event: world.Suspect(call, endedTheProcess)}
	note.From = r.place.ID
	ended := make(chan struct{})
	go func() {
		_ = n.archive.SendPost(n.saving, note) // With no store there is nothing else to try in time.
		select {
		case <-ended:
			_ = retry(n.saving, func() error { return n.archive.DeletePosts(n.saving, []string{note.ID}) }, func(error) bool { return true })
		case <-n.saving.Done():
		}
	}()
	return func() { close(ended) }
}

// blockSuspects puts the word of earlier runs' failures in the inbox of the first tick.
func (r *room) blockSuspects() {
	n, inbox := r.node, r.runner.Inbox
	block := func(delivery tick.Delivery) {
		inbox.Send(func(in *tick.In) { in.Posts = append(in.Posts, delivery) })
	}
	if suspect := n.suspects.takeStuck(r.place.ID); suspect != nil {
		block(tick.Delivery{Event: suspect})
	}
	if !n.suspects.stored && n.cluster == nil { // In a cluster, another node may have died since the start.
		return
	}
	notes, err := n.archive.Suspects(r.saving, r.place.ID)
	for _, note := range notes {
		block(note)
		call := note.Event.(*world.Quarantined).Call
		n.log.Limited(slog.LevelError, "game code ended a server, and is blocked", r.id.Kind+call.Code, "world", r.id.String(), "in", cmp.Or(call.Code, call.Detail))
		if r.keeper == nil && err == nil && !world.IsStart(&call) { // A saved world deletes it in the save that has the block.
			err = n.archive.DeletePosts(r.saving, []string{note.ID})
		}
	}
	if err != nil && r.saving.Err() == nil {
		n.log.Limited(slog.LevelWarn, "the store could not say which calls have ended a server", "", "world", r.id.String(), "error", err)
	}
}

// unblockStart deletes the notes that keep a world from running its OnStart. Such a world never saves them as taken.
func (n *Node) unblockStart(ctx context.Context, id tick.WorldID) error {
	notes, err := n.archive.Suspects(ctx, id)
	var ids []string
	for _, note := range notes {
		if item := note.Event.(*world.Quarantined); world.IsStart(&item.Call) || item.Fingerprints(id) {
			ids = append(ids, note.ID)
		}
	}
	if len(ids) == 0 {
		return err
	}
	return errors.Join(err, n.archive.DeletePosts(ctx, ids))
}
