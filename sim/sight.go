package sim

import "github.com/orrery/orrery/internal/engine/ecs"

// Audience is a component that shows its entity only to the players whose [Viewer] has one of its
// groups. Every game has it. Distance still applies, and players always see their own entity and
// all that it holds. With no groups, it hides the entity from everyone but its owner. The names of
// the groups never leave the server.
//
// An Audience that is given to a child shows it to those of the audience who see its parent. One that
// an entity already had as a root does not show it once it has been put inside something.
type Audience struct{ Groups List[string] }

// Viewer is a component that puts a player in up to 32 groups: see [Audience]. Every game has it.
type Viewer struct{ Groups List[string] }

// Public is a component that shows a child to whoever sees its parent, such as a hat that is worn.
// Every game has it.
type Public struct{}

// Sees reports whether a player may see an entity just now.
func (w *World) Sees(player, e Entity) bool { return w.core().Sees(ecs.ID(player), ecs.ID(e)) }
