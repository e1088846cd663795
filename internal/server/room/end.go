package room

import (
	"errors"

	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/storage/store"
)

// fail follows the last tick of a run that has failed.
func (r *Room) fail() {
	h := r.host
	own, _ := errors.AsType[*scheduler.Failure](r.failure)
	inOnStart := own != nil && own.AtStart
	if own != nil && own.Cause != nil && !inOnStart {
		h.suspects.noteStuck(r.Run.ID, *own.Cause, own.What)
	}
	h.Directory.Do(func() { r.stopped = h.Directory.Fail(r.Run, inOnStart) })
	if r.meter != nil {
		r.meter.Failures.Add(1)
	}
	r.reportEnd()
}

// finish is the last task of a room whose world started.
func (r *Room) finish() {
	defer r.cleanUp()
	how := players.Closed
	if r.failure != nil || r.saver != nil && r.saver.lostSave {
		how = players.Failed
	}
	r.closeJournal(how)
	if how == players.Closed {
		r.packForMove()
	}
	if r.saver == nil {
		r.end(how)
		return
	}
	r.saver.sectors.stop()
	if how == players.Failed {
		r.noteIfLostInShutdown()
	}
	occupied := r.end(how)
	r.reopenIfNeeded(occupied)
}

// noteIfLostInShutdown lists a failed world in the shutdown's error. While worlds are still moving to
// other nodes, a failure of the world's own code is not the shutdown's doing.
func (r *Room) noteIfLostInShutdown() {
	h := r.host
	_, ownFault := errors.AsType[*scheduler.Failure](r.failure)
	h.Directory.Do(func() {
		if h.ShuttingDown() || h.leaving.Load() && !ownFault {
			h.unsaved = append(h.unsaved, r.Run.ID.String())
		}
	})
}

// reopenIfNeeded opens a saved world again if it has posts left, or if it failed with a save that holds
// players or is to be deleted. Its players may not bring it back, since they may have been leaving.
func (r *Room) reopenIfNeeded(occupied bool) {
	unfinished := r.failure != nil && (occupied || !r.Run.Kind.Persistent)
	switch {
	case r.stopped: // Its posts wait until something else opens it.
	case r.saver.posts.ownFetchFailed:
		r.host.Messenger.OpenLater(r.Run.ID)
	case unfinished || r.saver.hasUnhandledPosts():
		r.host.Messenger.OpenForPosts(r.Run.ID)
	}
}

// end reports whether anyone was left in the world.
func (r *Room) end(how players.Ending) (occupied bool) {
	r.host.Directory.Do(func() { occupied = r.EndLocked(how) })
	return occupied
}

// EndLocked ends the room, and reports whether anyone was left in it. The directory's lock is held.
func (r *Room) EndLocked(how players.Ending) (occupied bool) {
	delete(r.host.rooms, r.Run)
	occupied = r.host.Directory.Ended(r.Run, how)
	r.claim.Release(how)
	r.markGone()
	return occupied
}

// EndElsewhere ends a room that never started, since another node has its world. The parties that were
// bound for it are handed to that node. The directory's lock is held.
func (r *Room) EndElsewhere(holder store.NodeID) {
	delete(r.host.rooms, r.Run)
	r.host.Directory.Elsewhere(r.Run, holder)
	r.markGone()
}

func (r *Room) markGone() {
	close(r.gone)
	if r.next != nil {
		r.host.Executor.Go(r.next.open)
		r.next = nil
	}
}

// cleanUp is the last thing that every room does.
func (r *Room) cleanUp() {
	defer r.host.running.Done()
	r.host.Messenger.FailRequests(r, "is not running")
	r.settlePlainPosts()
}
