package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var scanAndReplaceTests = []func(subject){
	scanVisitsEverythingInOrder, scanPassesOverWhatHasNoFunction, scanSeesOneMoment, scanStopsAtTheFirstError,
	replaceSwapsTheContents, replaceKeepsTheKeyUnlessGivenOne, replaceRefusesAStoreInUse, failedFillChangesNothing,
	replaceRefusesWhatCannotBeHeld, readsDoNotWaitForReplace, scanVisitsEachOfManyWorldsOnce,
}

// populate fills a store with some of everything, out of order, and returns what a scan must visit.
func (s subject) populate() []any {
	ctx := s.t.Context()
	s.commit(
		send(post("p2", listeners), post("p1", listeners)),
		write(character("bob", 1), character("ann", 1)),
		save(town, 1, row(1, 0, "c"), row(-1, 1, "b"), row(-1, 0, "a")),
		save(cave, 1, row(0, 0, "d")),
	)
	s.ok(s.AddShapes(ctx, []string{"z", "a"}))
	s.ok(s.Link(ctx, "b", "ann"))
	s.ok(s.Link(ctx, "a", "bob"))
	s.ok(s.Ban(ctx, ban("bob", 2)))
	s.ok(s.Ban(ctx, ban("ann", 1)))
	posts := s.posts(listeners)
	return []any{
		must(s.Key(ctx, []byte("key"))), shape(1, "z"), shape(2, "a"),
		world(cave, 1), worldRow{cave, row(0, 0, "d")},
		world(town, 1), worldRow{town, row(-1, 0, "a")}, worldRow{town, row(-1, 1, "b")}, worldRow{town, row(1, 0, "c")},
		character("ann", 1), character("bob", 1), link("a", "bob"), link("b", "ann"), ban("ann", 1), ban("bob", 2), posts[0], posts[1],
	}
}

func give(put store.Visitor, thing any) error {
	switch v := thing.(type) {
	case []byte:
		return put.Key(v)
	case store.Shape:
		return put.Shape(v)
	case store.WorldRecord:
		return put.World(v)
	case worldRow:
		return put.Row(v.World, v.Row)
	case store.Character:
		return put.Character(v)
	case store.AccountLink:
		return put.Link(v)
	case store.Ban:
		return put.Ban(v)
	}
	return put.Post(thing.(store.Post))
}

// replace ignores put's errors, which must fail Replace all the same.
func (s subject) replace(overwrite bool, things ...any) error {
	return s.Replace(s.t.Context(), overwrite, func(put store.Visitor) error {
		for _, thing := range things {
			_ = give(put, thing)
		}
		return nil
	})
}

func scanVisitsEverythingInOrder(s subject) {
	s.equal(s.contents(), []any{})
	want := s.populate()
	var seen []any
	visit := visitor(func(v any) error { seen = append(seen, v); return nil })
	visit.Total = func(count int64) { seen = append(seen, count) }
	s.ok(s.Scan(s.t.Context(), visit))
	s.equal(seen, append([]any{int64(14)}, want...))
}

// The SQL stores read worlds in pages. Here one page ends within a kind, and one spans two kinds.
func scanVisitsEachOfManyWorldsOnce(s subject) {
	var want []any
	for _, kind := range []string{"cave", "town"} {
		for i := range 300 {
			name := tick.WorldID{Kind: kind, Key: fmt.Sprintf("%03d", i)}
			want = append(want, world(name, 1), worldRow{name, row(0, 0, name.String())})
		}
	}
	s.ok(s.Replace(s.t.Context(), false, func(put store.Visitor) (err error) {
		for _, thing := range want {
			err = errors.Join(err, give(put, thing))
		}
		return err
	}))
	s.equal(s.contents(), want)
}

func scanPassesOverWhatHasNoFunction(s subject) {
	s.populate()
	s.ok(s.Scan(s.t.Context(), store.Visitor{}))
	var rows, worlds int
	s.ok(s.Scan(s.t.Context(), store.Visitor{Row: func(tick.WorldID, store.Row) error { rows++; return nil }}))
	s.ok(s.Scan(s.t.Context(), store.Visitor{World: func(store.WorldRecord) error { worlds++; return nil }}))
	s.equal([]int{rows, worlds}, []int{4, 2})
}

func scanSeesOneMoment(s subject) {
	want := s.populate()
	var seen []any
	visit := visitor(func(v any) error { seen = append(seen, v); return nil })
	visit.Total = func(int64) {
		s.commit(withEverything(save(town, 2, row(1, 0, "later"))))
		s.hasWorld(world(town, 2))
	}
	s.ok(s.Scan(s.t.Context(), visit))
	s.equal(seen, want)
}

func scanStopsAtTheFirstError(s subject) {
	for last := range len(s.populate()) {
		visits := 0
		s.fails(s.Scan(s.t.Context(), visitor(func(any) error {
			visits++
			if visits > last {
				return errMine
			}
			return nil
		})), errMine)
		s.equal(visits, last+1)
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	s.fails(s.Scan(ctx, visitor(func(any) error { cancel(); return nil })), context.Canceled)
}

func replaceSwapsTheContents(s subject) {
	s.populate()
	first, second := post("z", listeners), post("a", listeners)
	first.Seq, second.Seq = 9, 3
	s.ok(s.replace(true, first, second, ban("cy", 3), link("a", "cy"), character("cy", 5), world(town, 7), world(cave, 2),
		worldRow{town, row(4, 4, "x")}, worldRow{cave, row(4, 4, "y")}, shape(2, "q"), []byte("new")))

	s.equal(s.ids(listeners, 0, 9), []string{"z", "a"})
	posts := s.posts(listeners)
	s.equal(s.contents(), []any{
		[]byte("new"), shape(2, "q"), world(cave, 2), worldRow{cave, row(4, 4, "y")},
		world(town, 7), worldRow{town, row(4, 4, "x")}, character("cy", 5), link("a", "cy"), ban("cy", 3), posts[0], posts[1],
	})
	s.commit(save(town, 8), write(character("cy", 6)))
}

func replaceKeepsTheKeyUnlessGivenOne(s subject) {
	s.populate()
	s.ok(s.Replace(s.t.Context(), true, func(put store.Visitor) error {
		s.equal(put.Total == nil, true)
		return nil
	}))
	s.equal(s.contents(), []any{[]byte("key")})
}

func replaceRefusesAStoreInUse(s subject) {
	for _, thing := range []any{world(town, 1), character("ann", 1), link("a", "ann"), ban("ann", 1), post("1", listeners)} {
		s.ok(s.replace(true, []byte("key"), shape(1, "a")))
		s.ok(s.replace(false, thing))
		before := s.contents()
		s.fails(s.replace(false), store.ErrNotEmpty)
		s.equal(s.contents(), before)
	}
}

func failedFillChangesNothing(s subject) {
	want := s.populate()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	replace := func(end func() error) error {
		return s.Replace(ctx, true, func(put store.Visitor) error {
			s.ok(put.Key([]byte("new")))
			s.ok(put.World(world(town, 9)))
			return end()
		})
	}
	s.fails(replace(func() error { return errMine }), errMine)
	func() {
		defer func() { s.equal(recover(), "in fill") }()
		_ = replace(func() error { panic("in fill") })
	}()
	s.fails(replace(func() error { cancel(); return nil }), context.Canceled)
	s.equal(s.contents(), want)
	s.commit(save(town, 2))
}

func replaceRefusesWhatCannotBeHeld(s subject) {
	want := s.populate()
	bad := []any{
		shape(1, "other"), shape(9, "z"), shape(0, "zero"), character("cy", 0), world(tick.WorldID{Kind: "x"}, 0),
		worldRow{tick.WorldID{Kind: "absent"}, row(0, 0, "")},
		link("a", "cy"), link("c", "ann"), link("", "cy"), link("c", ""), ban("", 1),
	}
	for _, thing := range slices.Concat(bad, want[1:]) { // the rest are given twice
		if s.replace(true, slices.Concat(want, []any{thing, character("after", 1)})...) == nil {
			s.t.Fatalf("%v was accepted", thing)
		}
		s.equal(s.contents(), want)
	}
}

func readsDoNotWaitForReplace(s subject) {
	want := s.populate()
	s.ok(s.Replace(s.t.Context(), true, func(put store.Visitor) error {
		s.ok(put.World(world(town, 9)))
		s.hasWorld(world(town, 1))
		s.equal(s.character("ann"), character("ann", 1))
		s.equal(s.contents(), want)
		return nil
	}))
}
