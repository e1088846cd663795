package storetest

import (
	"bytes"
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var worldTests = []func(subject){
	missingWorldHasSerialZero, worldComesWithHomeZero, rowsComeInOrder, nilDataDeletesARowAndEmptyDataDoesNot,
	serialMustBeOneMore, retryDoesNothing, deletedWorldTakesItsRows, retriedDeletionDoesNothing,
	worldsAndKindsAreListed, oddNamesAndLargeDataComeBack, slicesAreLeftAlone,
}

func (s subject) rows(name tick.WorldID, homes ...int64) []store.Row {
	return must(s.Rows(s.t.Context(), name, homes))
}

func (s subject) hasWorld(want store.WorldRecord, wantRows ...store.Row) {
	s.t.Helper()
	got, rows, err := s.World(s.t.Context(), want.Name)
	s.ok(err)
	s.equal(got, want)
	s.equal(rows, wantRows)
}

func missingWorldHasSerialZero(s subject) {
	s.commit(store.Change{}, save(cave, 1, row(0, 0, "a")))
	s.hasWorld(store.WorldRecord{Name: town})
	s.equal(s.rows(town, 0), []store.Row{})
}

func worldComesWithHomeZero(s subject) {
	s.commit(
		save(town, 1, row(0, 2, "old"), row(1, 0, "far"), row(0, 1, "kept")),
		save(town, 2, row(0, 2, "new")),
		save(cave, 1, row(0, 1, "other")),
	)
	s.hasWorld(world(town, 2), row(0, 1, "kept"), row(0, 2, "new"))
}

func rowsComeInOrder(s subject) {
	const least, most = math.MinInt64, math.MaxInt64
	s.commit(save(town, 1, row(most, most, "d"), row(most-1, 0, "no"), row(7, 1, "c"), row(7, -1, "b"), row(least, least, "a")))
	s.equal(s.rows(town, 7, most, 99, least, 7),
		[]store.Row{row(least, least, "a"), row(7, -1, "b"), row(7, 1, "c"), row(most, most, "d")})
	s.equal(s.rows(town), []store.Row{})

	many := make([]int64, 70_000) // more than a statement can have parameters
	for i := range many {
		many[i] = int64(i)
	}
	s.equal(len(s.rows(town, many...)), 2)
}

func nilDataDeletesARowAndEmptyDataDoesNot(s subject) {
	s.commit(
		save(town, 1, row(0, 0, "a"), row(0, 1, "b")),
		save(town, 2, store.Row{Block: 0}, row(0, 1, ""), store.Row{Home: 5}),
	)
	s.hasWorld(world(town, 2), row(0, 1, ""))
	if s.rows(town, 0)[0].Data == nil {
		s.t.Fatal("an empty row came back as nil, which would delete it")
	}
}

// withEverything adds every other part to a change.
func withEverything(change store.Change) store.Change {
	change.Characters = []store.Character{character("newcomer", 1)}
	change.Erase = []string{"ann"}
	change.Posts = []store.Post{post("new", tick.Address{})}
	change.Taken = []string{"p1"}
	return change
}

func serialMustBeOneMore(s subject) {
	s.populate()
	s.commit(save(town, 2))
	for _, serial := range []int64{-1, 0, 1, 4} {
		s.changesNothing(withEverything(save(town, serial, row(0, 0, "x"))), store.ErrConflict)
		s.changesNothing(deletion(town, serial), store.ErrConflict)
	}
	rival := save(town, 2)
	rival.World.Header = []byte("another's")
	s.changesNothing(rival, store.ErrConflict)

	absent := tick.WorldID{Kind: "absent"}
	s.changesNothing(save(absent, 2), store.ErrConflict)
	s.changesNothing(store.Change{World: &store.WorldChange{WorldRecord: store.WorldRecord{Name: absent}}}, store.ErrConflict)
}

func retryDoesNothing(s subject) {
	change := withEverything(save(town, 1, row(0, 0, "a")))
	s.commit(change, store.Change{Taken: []string{"new"}}, write(character("ann", 1)))
	s.changesNothing(change, nil)
}

func deletedWorldTakesItsRows(s subject) {
	s.commit(save(cave, 1, row(0, 0, "kept")), save(town, 1, row(0, 0, "a"), row(3, 0, "b")), deletion(town, 2))
	s.hasWorld(store.WorldRecord{Name: town})
	s.commit(save(town, 1))
	s.equal(s.rows(town, 0, 3), []store.Row{})
	s.hasWorld(world(cave, 1), row(0, 0, "kept"))
}

func retriedDeletionDoesNothing(s subject) {
	last := withEverything(deletion(town, 2))
	s.commit(save(town, 1), last, store.Change{Taken: []string{"new"}})
	s.changesNothing(last, nil)

	neverSaved := deletion(cave, 1)
	neverSaved.Characters = []store.Character{character("bob", 1)}
	s.commit(neverSaved)
	s.equal(s.character("bob"), character("bob", 1))
	s.hasWorld(store.WorldRecord{Name: cave})
}

func worldsAndKindsAreListed(s subject) {
	second, gone := tick.WorldID{Kind: "town", Key: "1"}, tick.WorldID{Kind: "gone"}
	s.commit(save(second, 1), save(town, 1), save(cave, 1), save(gone, 1), deletion(gone, 2))
	s.equal(must(s.Worlds(s.t.Context(), "town")), []tick.WorldID{town, second})
	s.equal(must(s.Worlds(s.t.Context(), "gone")), []tick.WorldID{})
	s.equal(must(s.Kinds(s.t.Context())), []string{"cave", "town"})
}

func oddNamesAndLargeDataComeBack(s subject) {
	names := []string{"", "a", "A", "a ", "a\x00", "a\x00b", "a/b", "%", "'\"", "1", "01", "1.0", "é", "e\u0301", "🪐"}
	for _, n := range names {
		change := save(tick.WorldID{Kind: n, Key: n}, 1, row(0, 0, n))
		change.Characters = []store.Character{character(n, 1)}
		change.Posts = []store.Post{post(n, tick.Address{Player: n})}
		s.commit(change)
	}
	for _, n := range names {
		s.hasWorld(world(tick.WorldID{Kind: n, Key: n}, 1), row(0, 0, n))
		s.equal(s.character(n), character(n, 1))
		s.equal(s.ids(tick.Address{Player: n}, 0, 9), []string{n})
	}
	large := bytes.Repeat([]byte{0, 0xff, 1}, 1<<20)
	s.commit(save(town, 1, store.Row{Data: large}))
	s.equal(bytes.Equal(s.rows(town, 0)[0].Data, large), true)
}

func slicesAreLeftAlone(s subject) {
	first := save(town, 1, row(2, 0, "b"), row(1, 0, "a"))
	first.Posts = []store.Post{post("p", tick.Address{})}
	homes := []int64{2, 1, 2}
	s.commit(first)
	read := s.rows(town, homes...)
	s.commit(save(town, 2, row(1, 0, "x"), row(2, 0, "y")))
	s.rows(town, homes...)

	s.equal(homes, []int64{2, 1, 2})
	s.equal(first.World, save(town, 1, row(2, 0, "b"), row(1, 0, "a")).World)
	s.equal(first.Posts, []store.Post{post("p", tick.Address{})})
	s.equal(read, []store.Row{row(1, 0, "a"), row(2, 0, "b")})
}
