package storetest

import (
	"sync"

	"github.com/orrery/orrery/internal/storage/store"
)

var shapeTests = []func(subject){shapesAreNumberedOnce, shapeNumbersAreNeverUsedTwice, firstKeyStays}

func shape(number int64, text string) store.Shape { return store.Shape{Number: number, Text: text} }

func (s subject) hasShapes(want ...store.Shape) {
	s.t.Helper()
	s.equal(must(s.Shapes(s.t.Context())), want)
}

func shapesAreNumberedOnce(s subject) {
	s.hasShapes()
	for _, texts := range [][]string{nil, {"z", "m", "z"}, {"m"}, {"m", "a"}} {
		s.ok(s.AddShapes(s.t.Context(), texts))
	}
	s.hasShapes(shape(1, "z"), shape(2, "m"), shape(3, "a"))
}

func shapeNumbersAreNeverUsedTwice(s subject) {
	ctx := s.t.Context()
	s.ok(s.AddShapes(ctx, []string{"a", "b"}))
	s.ok(s.DropShapes(ctx, []int64{2, 99}))
	s.ok(s.AddShapes(ctx, []string{"b"}))
	s.hasShapes(shape(1, "a"), shape(3, "b"))

	s.ok(s.replace(false, shape(7, "x")))
	s.ok(s.AddShapes(ctx, []string{"y"}))
	s.hasShapes(shape(7, "x"), shape(8, "y"))
}

func firstKeyStays(s subject) {
	s.equal(must(s.Key(s.t.Context(), nil)), []byte{})
	keys := make([][]byte, 8)
	var group sync.WaitGroup
	for i := range keys {
		group.Go(func() { keys[i] = must(s.Key(s.t.Context(), []byte{byte(i)})) })
	}
	group.Wait()
	for _, key := range keys {
		s.equal(len(key), 1)
		s.equal(key, must(s.Key(s.t.Context(), []byte("late"))))
	}
	s.ok(s.SetKey(s.t.Context(), []byte("rotated")))
	s.equal(must(s.Key(s.t.Context(), []byte("late"))), []byte("rotated"))
}
