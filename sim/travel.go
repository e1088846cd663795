package sim

import (
	"cmp"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Travel sends a player, or a party, to another world with all that they hold, on the connections that they have. An
// empty Key means "0". They play on here until there is room for all of them, which is as a rule the next tick, or
// this one if the other kind has no MaxPlayers. Then all go, or else none, and [OnTravelFailed] runs. The error says at
// once that the party or the kind is not one, or that the server is shutting down.
func (w *World) Travel(to WorldID, party ...Entity) error {
	return w.core().Travel(to.internal(), ids(party))
}

// OnTravelFailed runs when a party could not go where [World.Travel] sent it. If the other world's OnAdmit refused
// them, or it could not be opened, they may have left this one and joined it again meanwhile.
func OnTravelFailed(fn func(w *World, party []Entity, reason error)) Handler {
	return Handler(world.Handle(rules.OnTravelFailed, nil, fn, func(w *world.World, _ ecs.ID, value any) error {
		setback := value.(world.TravelFailure)
		party := make([]Entity, len(setback.Party))
		for i, e := range setback.Party {
			party[i] = Entity(e)
		}
		fn((*World)(w), party, setback.Reason)
		return nil
	}))
}

// SendHome has a player leave at the end of this tick for their home, however full it is. That is the last world that
// they travelled from, not counting matches and private worlds. One who has none goes where Route says.
func (w *World) SendHome(player Entity) { w.core().SendHome(ecs.ID(player)) }

// Finish ends a match with this tick. It emits the result, sends it to everyone here if its type is also a message,
// sends the players home, and closes the world. Listeners get the result as a [Durable] event, whether or not it is
// declared as one. Only the first call counts.
func Finish[T any](w *World, result T) {
	if !w.core().EmitResult(new(result)) {
		return
	}
	if w.core().IsMessage(&result) {
		Broadcast(w, result)
	}
	for _, player := range w.Players() {
		w.SendHome(player)
	}
	w.Close("the match is over")
}

// Private names a new world of a kind, for Route or [World.Travel], which others can enter only with its
// [World.Invitation]. The kind cannot be Persistent.
func Private(kind string) WorldID { return WorldID{Kind: kind, Key: tick.InvitePrefix} }

// Invited names the private world that a code is for, for Route or [World.Travel]. Case, spaces and hyphens do not matter.
func Invited(code string) WorldID {
	code = strings.ToUpper(strings.NewReplacer(" ", "", "-", "").Replace(code))
	return WorldID{Key: tick.InvitePrefix + cmp.Or(code, "-")}
}

// Invitation returns the code that leads to this world while it lasts, or "" if it is not a private one.
func (w *World) Invitation() string {
	if code, private := strings.CutPrefix(w.core().Key(), tick.InvitePrefix); private {
		return code
	}
	return ""
}

// SetLabel puts the world in the list of open ones that any client can read, with its name and a label of up to 200
// bytes. An empty label takes it out. A [Private] world is listed only if its kind has [Kind.PublicInvitations].
func (w *World) SetLabel(label string) { w.core().SetLabel(label) }

func (id WorldID) internal() tick.WorldID {
	return tick.WorldID{Kind: id.Kind, Key: cmp.Or(id.Key, "0")}
}

func ids(entities []Entity) []ecs.ID {
	ids := make([]ecs.ID, len(entities))
	for i, e := range entities {
		ids[i] = ecs.ID(e)
	}
	return ids
}
