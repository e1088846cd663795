package sim

import "github.com/orrery/orrery/internal/engine/ecs"

// inlined is never called. A game does not import ecs, so the compiler can inline one of that package's functions
// into a game's loop only if it has already done so here, and generic code does not count. Without this, a loop over
// Zip takes several times as long.
//
//nolint:unused // It is here for the compiler.
func inlined(join *ecs.Join, column *ecs.Column) bool {
	e := join.Visit(ecs.Lowest(0, 0))
	join.Pass(0)
	join.End()
	column.Mut(e, 0, (*ecs.Column).Write)
	column.Table().StopIfHalted()
	return join.Disturbed() && column.Has(e) && column.Read(e) == join.Values(column)
}
