package wire

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
)

// nodesOf checks the shape of a tree, and counts its nodes and levels.
func nodesOf(t *testing.T, r Records) (nodes, height int) {
	if r.branch == nil {
		if r.count > maxLeaf {
			t.Fatalf("a leaf has %d records", r.count)
		}
		return 1, 1
	}
	if r.width() > maxChildren {
		t.Fatalf("a branch has %d children", r.width())
	}
	for _, child := range r.branch.children {
		below, levels := nodesOf(t, child)
		if height != 0 && levels != height {
			t.Fatal("the children of a branch differ in height")
		}
		nodes += below
		height = levels
	}
	return nodes + 1, height + 1
}

// randomChanges writes or removes the records of a run of ids, or of scattered ones.
func randomChanges(r *rand.Rand) []tick.Record {
	const ids = 5000
	byID := map[uint64]tick.Record{}
	start, scattered, removals := r.Uint64N(ids), r.IntN(2) == 0, r.IntN(3)
	for i := range uint64(1) << r.IntN(13) {
		change := tick.Record{ID: (start + i) % ids}
		if scattered {
			change.ID = r.Uint64N(ids)
		}
		if r.IntN(2) >= removals {
			change.Parts = wordsRecord(strconv.Itoa(r.Int()))
		}
		byID[change.ID] = change
	}
	return slices.SortedFunc(maps.Values(byID), compareIDs)
}

func TestRecordsAgreeWithAPlainList(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	versions := []Records{{}}
	model := map[uint64]tick.Record{}
	for step := range 200 {
		changes := randomChanges(r)
		for _, change := range changes {
			model[change.ID] = change
			if change.Parts.Empty() {
				delete(model, change.ID)
			}
		}
		records := versions[step].With(changes, nil)
		versions = append(versions, records)
		want := slices.SortedFunc(maps.Values(model), compareIDs)
		if !slices.Equal(slices.Collect(records.All()), want) || records.Len() != len(want) {
			t.Fatalf("step %d: the records differ from the list", step)
		}
		for i := r.IntN(50); i < len(want); i += 50 {
			record, index, found := records.Find(want[i].ID)
			if !found || index != i || record != want[i] || records.At(i) != record {
				t.Fatalf("step %d: record %d is not found at its index", step, i)
			}
		}
		if nodes, _ := nodesOf(t, records); nodes > 4+len(want)/8 {
			t.Fatalf("step %d: %d records take %d nodes", step, len(want), nodes)
		}

		base := versions[max(0, step-r.IntN(4))]
		if !slices.Equal(patched(t, base, records), want) {
			t.Fatalf("step %d: the differences do not lead to the new records", step)
		}
	}
}

// patched returns the records of base, with the ranges that differences reports taken from next.
func patched(t *testing.T, base, next Records) (result []tick.Record) {
	old := slices.Collect(base.All())
	done := 0
	differences(base, next, func(index int, base, next []tick.Record) {
		if !slices.Equal(old[index:index+len(base)], base) {
			t.Fatal("a range has the wrong index")
		}
		result = append(append(result, old[done:index]...), next...)
		done = index + len(base)
	})
	return append(result, old[done:]...)
}

func TestOneChangeIsFoundWithoutReadingTheRestOfTheCell(t *testing.T) {
	var all []tick.Record
	for id := range uint64(100_000) {
		all = append(all, tick.Record{ID: 2 * id, Parts: wordsRecord("old")})
	}
	base := Records{}.With(all, nil)
	for _, change := range []tick.Record{{ID: 70_000, Parts: wordsRecord("new")}, {ID: 70_001, Parts: wordsRecord("new")}, {ID: 0}} {
		read := 0
		differences(base, base.With([]tick.Record{change}, nil), func(_ int, base, next []tick.Record) {
			read += len(base) + len(next)
		})
		if read == 0 || read > 3*maxLeaf {
			t.Errorf("%d records were read to find %v", read, change)
		}
	}
}
