package sqlite

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

func TestHeldCharactersAreFoundByTheirIndex(t *testing.T) {
	s, err := Open(t.TempDir())
	ok(t, err)
	defer s.Close()
	for _, query := range []string{s.SelectHeld(), sqlstore.SelectHolders} {
		steps, err := sqlstore.ReadAll(t.Context(), database{s}, func(s *string) []any { return []any{new(int), new(int), new(int), s} },
			"EXPLAIN QUERY PLAN "+query, "", "")
		ok(t, err)
		if scansOrSorts(steps) || !strings.Contains(steps[0], "characters_by_holder") {
			t.Errorf("%s\n%s", query, steps)
		}
	}
}

// scansOrSorts reports whether a plan's later steps read a whole table, or sort the result.
func scansOrSorts(steps []string) bool {
	later := strings.Join(steps[1:], "\n")
	return strings.Contains(later, "SCAN") || strings.Contains(later, "B-TREE FOR ORDER BY") || strings.Contains(later, "DISTINCT")
}

func TestASaveByTheSameHolderWritesNoPageOfTheIndex(t *testing.T) {
	s, err := Open(t.TempDir())
	ok(t, err)
	defer s.Close()
	version := int64(0)
	logged := func(holder tick.WorldID) int64 {
		before, err := fileSize(logPath(s.path))
		ok(t, err)
		version++
		ok(t, s.Commit(t.Context(), store.Change{Characters: []store.Character{{Player: "ann", Version: version, Holder: holder}}}))
		after, err := fileSize(logPath(s.path))
		ok(t, err)
		return after - before
	}
	var nobody, town = tick.WorldID{}, tick.WorldID{Kind: "town", Key: "0"}
	logged(nobody)
	logged(nobody)
	if absent, moved, stayed := logged(nobody), logged(town), logged(town); stayed != absent || stayed >= moved {
		t.Errorf("the log grew by %d bytes for an absent character, %d for a move and %d for a stay", absent, moved, stayed)
	}
}
