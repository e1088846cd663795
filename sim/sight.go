package sim

import "github.com/orrery/orrery/internal/engine/ecs"

// Audience is a component, which every game has, that hides its entity from all but the players whose [Viewer] is in
// one of the groups. Distance still applies, and players always see their own tree. With no groups it hides the
// entity from everyone else. The groups' names never leave the server.
type Audience struct{ Groups List[string] }

// Viewer is a component, which every game has, that puts a player in up to 32 groups. See [Audience].
type Viewer struct{ Groups List[string] }

// Public is a component, which every game has, that shows a child to whoever sees its parent: a hat that is worn.
type Public struct{}

// Sees reports whether a player may see an entity, as things stand.
func (w *World) Sees(player, e Entity) bool { return w.core().Sees(ecs.ID(player), ecs.ID(e)) }
