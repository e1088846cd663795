package world

import "reflect"

// This file keeps the indexes and scratch values that game code asks for. They are not state.

// maxIndexes catches game code that makes a new index in every tick.
const maxIndexes = 256

// Index is an ecs.Index of any key type, or another cache that must be updated after each sweep.
type Index interface{ Settle() }

type namedIndex struct {
	Index
	name any
}

// Index returns the world's index of that name, and builds it on first use.
func (w *World) Index(name any, build func() Index) Index {
	w.table.StopIfHalted()
	for _, index := range w.indexes {
		if index.name == name {
			return index.Index
		}
	}
	if len(w.indexes) == maxIndexes {
		panic("a world has more than 256 indexes; call sim.IndexBy once, for a package variable")
	}
	index := build()
	w.indexes = append(w.indexes, namedIndex{index, name})
	return index
}

type scratch struct {
	value any
	drop  func() // drop forgets the value. It is made once, so that logging it does not allocate.
	stamp uint64 // stamp is what the table's Stamp was when drop was last put in the undo log.
}

// Scratch returns a pointer to the world's one scratch value of a type. If the running call is
// undone the value is dropped, since it may describe what has been rolled back.
func (w *World) Scratch(goType reflect.Type) any {
	s := w.scratch[goType]
	if s == nil {
		s = &scratch{}
		s.drop = func() { s.value = nil }
		if w.scratch == nil {
			w.scratch = map[reflect.Type]*scratch{}
		}
		w.scratch[goType] = s
	}
	if s.value == nil {
		s.value = reflect.New(goType).Interface()
	}
	if stamp := w.table.Stamp(); s.stamp != stamp {
		s.stamp = stamp
		w.table.OnRollback(s.drop)
	}
	return s.value
}
