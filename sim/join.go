package sim

import (
	"iter"
	"math/bits"

	"github.com/orrery/orrery/internal/ecs"
)

// Term narrows a join. It is a [Column], for the entities that have it, or [Not] of one.
type Term interface{ term() ecs.Term }

type absent struct{ column *ecs.Column }

func (a absent) term() ecs.Term { return ecs.Term{Column: a.column, Absent: true} }

// Not narrows a join to the entities that lack a component.
func Not[T any](c Column[T]) Term { return absent{c.column} }

// Join yields the entities that have the first column and match up to 11 more terms, in an order that is the same
// on every run. The loop may spawn, destroy, add and remove: what no longer matches when its turn comes is passed
// over, and what was spawned inside the loop is not visited.
func Join[T any](first Column[T], more ...Term) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		var join ecs.Join
		narrow(&join, first.column, more)
		for word := join.NextPage(); word != 0; word = join.NextPage() {
			for ; word != 0; word = join.Rest(word) {
				if !yield(Entity(join.Visit(word))) {
					return
				}
			}
		}
	}
}

// Zip is [Join] for the hottest loops. For each entity that has both columns and matches the terms, it yields the
// first component for changing and a copy of the second, several times faster than Mut and Get. Every one of the
// first counts as changed.
func Zip[A, B any](changed Column[A], read Column[B], more ...Term) iter.Seq2[*A, B] {
	return func(yield func(*A, B) bool) {
		var join ecs.Join
		join.Add(read.term())
		narrow(&join, changed.column, more)
		for word := join.NextPage(); word != 0; word = join.NextPage() {
			a := (*[ecs.PageSize]A)(join.Values(changed.column, word))
			b := (*[ecs.PageSize]B)(join.Values(read.column, 0))
			for word != 0 {
				i := bits.TrailingZeros64(word) % ecs.PageSize
				if !yield(&a[i], b[i]) {
					return
				}
				word = join.Rest(word)
			}
		}
	}
}

func narrow(join *ecs.Join, first *ecs.Column, more []Term) {
	join.Add(ecs.Term{Column: first})
	for _, term := range more {
		join.Add(term.term())
	}
}
