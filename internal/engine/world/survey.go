package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// This file copies things out of a world between two ticks, for a person to look at. It must change nothing, not even
// an index, since a replay does not look.

// ColumnInfo describes a component, an input or a resource.
type ColumnInfo struct {
	Name     string       `json:"name"`
	Role     Role         `json:"role"`
	Builtin  bool         `json:"builtin"`
	Editable bool         `json:"editable"`
	Type     *schema.Type `json:"type"`
}

// Columns lists the columns, in the order that a Survey and a Portrait have them.
func (r *Rules) Columns() (columns []ColumnInfo) {
	for _, d := range r.columns {
		columns = append(columns, ColumnInfo{d.name, d.role, d.column < builtinColumns, d.editable(), d.schema})
	}
	return columns
}

// TypeInfo is a declared type, as compat lists those that are built in.
type TypeInfo struct {
	Role   Role
	Name   string
	Traits Trait
	Type   *schema.Type
}

// Types lists the declared types of every role, in no order.
func (r *Rules) Types() (types []TypeInfo) {
	for _, family := range r.byType {
		for _, d := range family {
			types = append(types, TypeInfo{d.role, d.name, d.traits, d.schema})
		}
	}
	return types
}

// CodeNames lists the names that a world of the kind tells its probe, each once: the systems' in order, and then the
// handlers'.
func (k *Kind) CodeNames() (names []string) {
	for _, handlers := range k.handlers {
		for _, h := range handlers {
			names = append(names, h.name)
		}
	}
	slices.Sort(names)
	var all []string
	for _, system := range k.Systems {
		all = append(all, system.name)
	}
	all, names = append(all, names...), nil
	for _, name := range all {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Survey is where every awake entity is, and which components it has.
type Survey struct {
	Tick      uint64
	Clock     Clock
	Held      bool
	IDs       []ecs.ID     // by slot; 0 where free
	Positions []space.Vec  // by slot
	Placed    ecs.Bitset   // the roots that have a position
	Present   []ecs.Bitset // by column
	Counts    []int        // by column
	Players   map[ecs.ID]string
	Awake     []tick.Sector // of a Large world
}

// Survey takes time in proportion to the awake entities: it is a few copies, and leaves all sorting to its caller.
func (w *World) Survey() *Survey {
	s := &Survey{
		Tick: w.tick, Clock: w.clock(), Held: w.pause.on, IDs: slices.Clone(w.table.IDs()),
		Present: make([]ecs.Bitset, len(w.columns)), Players: map[ecs.ID]string{},
	}
	for i, column := range w.columns {
		s.Present[i].AddAll(column.Present())
		s.Counts = append(s.Counts, column.Len())
	}
	positions := w.columns[positionColumn]
	s.Positions = make([]space.Vec, len(s.IDs))
	for slot := range positions.Present().All() {
		s.Positions[slot] = *(*space.Vec)(positions.At(slot))
	}
	s.Placed.AddAll(positions.Present())
	for slot := range s.Present[parentColumn].All() {
		s.Placed.Remove(slot)
	}
	for p := range w.roster.all {
		s.Players[p.entity] = p.id
	}
	if w.sectors != nil {
		for at, state := range w.sectors.known {
			if state.awake {
				s.Awake = append(s.Awake, at)
			}
		}
	}
	return s
}

// Portrait is one entity.
type Portrait struct {
	Player   string
	Values   []any // by column: a pointer to a copy, or nil
	Children []ecs.ID
}

// Portrait copies an entity, or the resources.
func (w *World) Portrait(e ecs.ID) (*Portrait, error) {
	slot, alive := w.slotOf(e)
	if !alive {
		return nil, notAwake(e)
	}
	p := &Portrait{Player: w.PlayerID(e), Values: make([]any, len(w.columns))}
	for i, column := range w.columns {
		if column.Present().Has(slot) {
			p.Values[i] = column.Copy(slot)
		}
	}
	parents := w.columns[parentColumn]
	for child := range parents.Present().All() {
		if parentOf(parents.At(child)) == e {
			p.Children = append(p.Children, w.table.ID(child))
		}
	}
	return p, nil
}
