package simulation_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/simulation/clockwork"
)

// This file has the journals' side of the store, and what happens while one is replayed.

// disk holds the journals of a lone server, as a file does. A power cut may lose any tail that is not synced.
type disk struct {
	changes []store.JournalChange
	synced  int
	table   store.JournalTable
}

func (d *disk) apply(changes []store.JournalChange) {
	d.changes = append(d.changes, changes...)
	for _, change := range changes {
		d.table.Apply(change)
	}
}

// tear reports whether it lost anything.
func (d *disk) tear() bool {
	all := len(d.changes)
	kept := d.changes[:d.synced+rand.N(all-d.synced+1)]
	*d = disk{synced: len(kept), table: store.JournalTable{}}
	d.apply(kept)
	return len(kept) < all
}

func (d *database) JournalsAreLocal() bool { return d.server.disk != nil }

func (d *database) WriteJournals(ctx context.Context, changes []store.JournalChange) error {
	disk := d.server.disk
	if disk == nil {
		return d.do(ctx, "WriteJournals", true, func(ctx context.Context) error { return d.saves.WriteJournals(ctx, changes) })
	}
	if d.slow.strikes("WriteJournals") {
		d.server.count("slow WriteJournals")
		time.Sleep(upTo(100 * time.Millisecond))
	}
	if d.failing.strikes("WriteJournals") {
		return d.broken("failed", "WriteJournals")
	}
	disk.apply(changes)
	return nil
}

func (d *database) SyncJournals(ctx context.Context) error {
	disk := d.server.disk
	if disk == nil {
		return nil
	}
	written := len(disk.changes)
	return d.do(ctx, "SyncJournals", true, func(context.Context) error {
		disk.synced = max(disk.synced, written)
		return nil
	})
}

func (d *database) Journal(ctx context.Context, name tick.WorldID) ([]store.JournalEntry, error) {
	return ask(ctx, d, "Journal", func(ctx context.Context) ([]store.JournalEntry, error) {
		if disk := d.server.disk; disk != nil {
			return slices.Clip(disk.table[name]), nil
		}
		return d.Member.Journal(ctx, name)
	})
}

func (d *database) Journaled(ctx context.Context) ([]tick.WorldID, error) {
	if disk := d.server.disk; disk != nil {
		return disk.table.Names(), nil
	}
	return d.Member.Journaled(ctx)
}

// leftJournal complains of a journal that outlasts its world's run.
func (s *story) leftJournal() string {
	names := must(s.sites[0].server.db.Journaled(context.Background()))
	if len(names) > 0 {
		return names[0].String() + " still has a journal"
	}
	return ""
}

// recoveries is the witness of all the servers' worlds. It tells the story only of those that are live, and not of
// those in which a journal is being replayed.
type recoveries struct{ *story }

func isReplaying() bool {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for {
		frame, more := frames.Next()
		if strings.Contains(frame.Function, "journal.(*Replayer)") {
			return true
		}
		if !more {
			return false
		}
	}
}

func (r recoveries) isLive(w *sim.World) bool {
	replaying, known := r.replays[w]
	if !known {
		replaying = isReplaying()
		r.replays[w] = replaying
	}
	return !replaying
}

func (r recoveries) tempted(w *sim.World) {
	if r.isLive(w) {
		r.story.tempted(w)
	}
}

func (r recoveries) ticked(w *sim.World) {
	if r.isLive(w) {
		r.story.ticked(w)
	} else {
		r.disturbReplay(w)
	}
}

func (r recoveries) joined(w *sim.World, player sim.Entity) {
	if r.isLive(w) {
		r.story.joined(w, player)
	}
}

func (r recoveries) did(w *sim.World, player sim.Entity, deed Deed) {
	if r.isLive(w) {
		r.story.did(w, player, deed)
	}
}

func (r recoveries) returned(w *sim.World, player sim.Entity, why sim.Undelivered) {
	if r.isLive(w) {
		r.story.returned(w, player, why)
	}
}

// disturbReplay may make a tick of a replay come out differently, as another build would, or kill its server.
func (s *story) disturbReplay(w *sim.World) {
	if s.fickle && rand.N(20) == 0 {
		s.note("a replay of %s goes astray in tick %d", w.ID(), w.Tick())
		s.runs.excuseLosses(func(r *run) bool { return r.id == w.ID() })
		s.goAstray(w)
	}
	if s.replayKills > 0 && rand.N(10) == 0 {
		s.replayKills--
		server := s.servers[clockwork.Current()]
		s.count("crash in a replay")
		s.troubleFor(longest)
		if rand.N(2) == 0 {
			server.crash()
		} else {
			server.db.trap = server.crash // The replay's commits come next.
		}
	}
}

// goAstray changes the dice, or does what would lose or double an item if it were ever committed.
func (s *story) goAstray(w *sim.World) {
	items := sim.Col[Item](w)
	for e := range sim.Join(items) {
		if rand.N(2) == 0 {
			w.Destroy(e)
		} else {
			w.Spawn(items.Get(e))
		}
		return
	}
	w.Rand().Uint64()
}

// excuseLosses allows the runs so far that match to lose commands that were answered.
func (rs *runs) excuseLosses(matches func(*run) bool) {
	for _, r := range rs.all {
		r.mayLose = r.mayLose || matches(r)
	}
}

func (s *story) noteRecovery(world string, hadCommands bool) {
	if r := s.runs.latest(worldID(world)); hadCommands && r != nil {
		s.count("recovered command")
		r.recovered = true
	}
}
