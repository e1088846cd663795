package world

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
)

// These are the indexes in World.columns of the columns that every world has.
const (
	positionColumn = iota
	parentColumn
	teleportsColumn
	clockColumn
	audienceColumn
	viewerColumn
	publicColumn
	watchingColumn
	queuedColumn
	matchedColumn
	resumeColumn
	listingColumn
	originColumn
	exactColumn
)

// SimTypes holds the built-in types that package sim defines. This package cannot import sim, so it
// reads their columns through types with the same layout. sim/layout.go checks those at compile time.
type SimTypes struct {
	Entity, Time, Timer reflect.Type

	Position reflect.Type // It is read as a space.Vec.
	Audience reflect.Type // It is read as a []string.
	Viewer   reflect.Type // It is read as a []string.
	Watching reflect.Type // It is read as an ecs.ID.
	Queued   reflect.Type // It is read as this package's Queued.
	Matched  reflect.Type // It is read as a tick.Match.
	Public   reflect.Type
	Origin   reflect.Type
}

// Builtins returns the types that every game has. Saves and clients know them by these names.
func Builtins(of SimTypes) rules.Builtins {
	const (
		component = rules.Component
		resource  = rules.Resource
		shown     = rules.Replicated
		ownerOnly = rules.OwnerOnly
		transient = rules.Transient
	)
	return rules.Builtins{
		EntityTypes: []reflect.Type{of.Entity, reflect.TypeFor[ecs.ID]()},
		TimerTypes:  []reflect.Type{of.Timer, reflect.TypeFor[timerID]()},
		TimeType:    of.Time,
		Columns: []rules.Declaration{
			positionColumn:  rules.Declare(component, "position", of.Position, shown|rules.Movement),
			parentColumn:    rules.Declare(component, "parent", reflect.TypeFor[Parent](), shown),
			teleportsColumn: rules.Declare(component, "teleports", reflect.TypeFor[teleports](), shown|transient),
			clockColumn:     rules.Declare(resource, "clock", reflect.TypeFor[Clock](), shown|transient),
			audienceColumn:  rules.Declare(component, "audience", of.Audience, 0),
			viewerColumn:    rules.Declare(component, "viewer", of.Viewer, 0),
			publicColumn:    rules.Declare(component, "public", of.Public, 0),
			watchingColumn:  rules.Declare(component, "watching", of.Watching, ownerOnly),
			queuedColumn:    rules.Declare(component, "queued", of.Queued, ownerOnly),
			matchedColumn:   rules.Declare(component, "matched", of.Matched, 0),
			resumeColumn:    rules.Declare(component, "standing", reflect.TypeFor[resume.State](), 0),
			listingColumn:   rules.Declare(resource, "listing", reflect.TypeFor[listing](), 0),
			originColumn:    rules.Declare(component, "origin", of.Origin, shown|transient),
			exactColumn:     rules.Declare(component, "exact", reflect.TypeFor[exact](), ownerOnly|transient),
		},
		Events: []rules.Declaration{
			rules.Declare(rules.Event, "_erasure", reflect.TypeFor[Erasure](), 0),
			// The engine keeps these values in timers that never fall due: see keepForever.
			rules.Declare(rules.Event, "_quarantined", reflect.TypeFor[Quarantined](), 0),
			rules.Declare(rules.Event, "_removal", reflect.TypeFor[target](), 0),
			rules.Declare(rules.Event, "_inheritedAudience", reflect.TypeFor[inheritedAudience](), 0),
			rules.Declare(rules.Event, "_rootAudience", reflect.TypeFor[rootAudience](), 0),
			rules.Declare(rules.Event, "_absent", reflect.TypeFor[absentNote](), 0),
		},
	}
}

// Editable reports whether an operator may edit a column. They may not edit inputs, or what only
// the engine writes.
func Editable(t *rules.Type) bool {
	switch t.Column {
	case positionColumn, parentColumn, audienceColumn, viewerColumn, publicColumn, watchingColumn:
		return true
	}
	return !t.Builtin && t.Role != rules.Input
}

// Columns returns the world's columns, in the order of rules.Game.Columns. The caller must not change the slice.
func (w *World) Columns() []*ecs.Column { return w.columns }

// Positions returns the column of positions, whose values are laid out as space.Vec.
func (w *World) Positions() *ecs.Column { return w.columns[positionColumn] }

// Parents returns the column of Parent components.
func (w *World) Parents() *ecs.Column { return w.columns[parentColumn] }

// resumeState returns a player's resume state, for changing.
func (w *World) resumeState(p *player) *resume.State {
	return (*resume.State)(w.columns[resumeColumn].Put(p.slot))
}
