package sim

import (
	"iter"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Term narrows a join. A [Column] is the Term for the entities that have its component, and [Not]
// makes the opposite one.
type Term interface{ term() ecs.Term }

type absent struct{ column *ecs.Column }

func (a absent) term() ecs.Term { return ecs.Term{Column: a.column, Absent: true} }

// Not narrows a join to the entities that lack a component.
func Not[T any](c Column[T]) Term { return absent(c) }

// Join yields the entities that have the first column and match up to 11 more terms. The order is
// the same on every run.
//
// The loop may spawn and destroy entities, and add and remove components. An entity that no longer
// matches when its turn comes is skipped. An entity that was spawned inside the loop is not
// visited.
func Join[T any](first Column[T], more ...Term) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		var join ecs.Join
		narrow(&join, first.column, more)
		// Each bit of word stands for a matching slot in one page. If the loop's body changes what
		// matches, the join is disturbed, and Next works out the rest of the word again.
		for word := join.Next(0); word != 0; word = join.Next(word) {
			for i := uint(0); word != 0 && !join.Disturbed(); i, word = i+1, word&(word-1) {
				i = ecs.Lowest(word, i)
				if !yield(Entity(join.Visit(i))) {
					join.End()
					return
				}
			}
		}
		join.End()
	}
}

// Zip is [Join] for the hottest loops, and is several times faster than Mut and Get. For each
// entity that has both columns and matches the terms, it yields a pointer to the first component
// and a copy of the second. Every first component that it yields is marked as changed.
func Zip[A, B any](changed Column[A], read Column[B], more ...Term) iter.Seq2[*A, B] {
	return func(yield func(*A, B) bool) {
		var join ecs.Join
		join.Add(read.term())
		narrow(&join, changed.column, more)
		for word := join.Next(0); word != 0; word = join.Next(word) {
			a := (*[ecs.PageSize]A)(join.Edit(changed.column, word))
			b := (*[ecs.PageSize]B)(join.Values(read.column))
			offered := word
			for i := uint(0); word != 0 && !join.Disturbed(); i, word = i+1, word&(word-1) {
				i = ecs.Lowest(word, i)
				join.Pass(i)
				if !yield(&a[i], b[i]) {
					join.End()
					return
				}
			}
			if join.Disturbed() { // A query may have collected the change marks before the body wrote.
				join.Edit(changed.column, offered&^word)
			}
		}
		join.End()
	}
}

// narrow adds the first column and the other terms to a join, and starts it.
func narrow(join *ecs.Join, first *ecs.Column, more []Term) {
	join.Add(ecs.Term{Column: first})
	for _, term := range more {
		join.Add(term.term())
	}
	join.Start()
}
