package simulation_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/orrery/orrery/test/simulation/clockwork"
)

var plant = flag.Bool("plant", false, "plant bugs in the engine, one at a time, and see each caught")

// bugs are made to the text that the compiler sees, and never to the files.
var bugs = map[string]clockwork.Patch{
	"a view keeps what was in a sector that it has left": {
		Files: "../../internal/net/replicate/viewer.go", Old: "ch.differs || fresh {", New: "ch.differs {",
	},
	"a session forgets after a crash which commands were saved": {
		Files: "../../internal/net/session/session.go",
		Old:   "s.commands.last = saved.LastCommand", New: "s.commands.last = saved.LastCommand / 2",
	},
	"a post that is being saved is handed out again": {
		Files: "../../internal/storage/repository/posts.go", Old: "!w.offered[seat][id] && ", New: "",
	},
	"a replay leaves out that a client went silent": {
		Files: "../../internal/storage/recording/inbox.go", Old: "unpacked.Value != nil || a.Kind == tick.Release", New: "unpacked.Value != nil",
	},
	"a durable command is answered before its save": {
		Files: "../../internal/engine/world/commands.go", Old: "if waitsForSave {", New: "if waitsForSave && !w.saves.last.inFlight {",
	},
	"undo forgets the posts that were to be stored": {
		Files: "../../internal/engine/world/undo.go", Old: "truncate(&w.saves.next.Posts, s.storedPosts)", New: "",
	},
	"a return does not take the old post": {
		Files: "../../internal/storage/repository/returns.go", Old: "r.store.Redirect(ctx, old.ID, r.encodePost(post))",
		New: "r.StorePosts(ctx, []tick.Post{post})",
	},
	"a retry leaves its event in quarantine": {
		Files: "../../internal/engine/world/retry.go", Old: "w.drop(t)\n\tfor _, h", New: "for _, h",
	},
	"a panic in a handler is not contained": {
		Files: "../../internal/engine/world/calls.go", Old: "if w.table.Halted() {", New: "if w.table.Halted() || w.running.strict {",
	},
	"a stuck call is not blocked": {
		Files: "../../internal/server/room/suspects.go", Old: "len(s.stuck) < maxSuspects", New: "len(s.stuck) < 0",
	},
	"a world opens with players whose seats another node has": {
		Files: "../../internal/cluster/placement/worlds.go", Old: "{ return !c.hasHadSeat(player) }", New: "{ return false }",
	},
	"a node that is back from an outage does not wait for the others": {
		Files: "../../internal/cluster/lease/roster.go", Old: "answered.Add(returnTime)", New: "answered",
	},
	"a world ticks without a lease": {
		Files: "../../internal/server/room/room.go", Old: "r.runner.Deadline = &h.TickDeadline", New: "",
	},
	"a command is answered before the journal has it": {
		Files: "../../internal/server/journal/journal.go", Old: "number <= j.written && ", New: "",
	},
	"a replay that comes out differently is committed": {
		Files: "../../internal/server/journal/replay.go", Old: "if w.Hash() == batch.Hash {", New: "if true {",
	},
	"a leaver's held results are dropped": {
		Files: "../../internal/server/journal/results.go", Old: "r.setAsideForLeavers(out.Left)", New: "",
	},
	"a save whose answer was lost is taken for another's": {
		Files: "../../internal/storage/store/rules.go", Old: "stored.Serial > 0 && c.Serial == stored.Serial", New: "stored.Serial == 1 && c.Serial == stored.Serial",
	},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	if !*plant {
		t.Skip("this builds the engine once for each bug; ask for it with -plant")
	}
	for name, bug := range bugs {
		t.Run(name, func(t *testing.T) {
			program := build(t, bug)
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				if o := play(t.Context(), program, seed); o.Check != "" {
					headline, _, _ := strings.Cut(o.Failure, "\n")
					t.Logf("seed %d fails the check of %s: %s", seed, o.Check, headline)
					return
				}
			}
			t.Errorf("%d seeds did not catch it", *seeds)
		})
	}
}
