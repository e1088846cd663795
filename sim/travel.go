package sim

import (
	"cmp"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Travel sends a player, or a party, to another world. They keep their connections, and take along
// all that they hold. An empty Key means "0".
//
// They keep playing here until there is room for all of them. That is usually the next tick, or
// this one if the other kind has no MaxPlayers. Either all of them go, or none does and
// [OnTravelFailed] runs.
//
// Travel returns an error if the party is not made of players who are here, if there is no such
// kind, or if the server is shutting down.
func (w *World) Travel(to WorldID, party ...Entity) error {
	return w.core().Travel(tick.WorldID(to.withDefaultKey()), engineIDs(party))
}

// OnTravelFailed runs when a party could not go where [World.Travel] sent it. If the other world
// could not be opened, or its OnAdmit refused them, they may already have left this world and
// joined it again.
func OnTravelFailed(fn func(w *World, party []Entity, reason error)) Handler {
	return Handler(world.Handle(rules.OnTravelFailed, nil, fn, func(w *world.World, _ ecs.ID, value any) error {
		failure := value.(world.TravelFailure)
		party := make([]Entity, len(failure.Party))
		for i, e := range failure.Party {
			party[i] = Entity(e)
		}
		fn((*World)(w), party, failure.Reason)
		return nil
	}))
}

// SendHome makes a player leave for their home at the end of this tick, even if it is full. Their
// home is the last world that they travelled from, not counting matches and private worlds. A
// player who has no home goes where Route says.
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
	for _, player := range world.AllPlayers[Entity](w.core()) {
		w.SendHome(player)
	}
	w.Close("the match is over")
}

// Private names a new world of a kind, for use with Route or [World.Travel]. Other players can
// enter that world only with its [World.Invitation]. The kind cannot be Persistent.
func Private(kind string) WorldID { return WorldID{Kind: kind, Key: tick.InvitePrefix} }

// Invited names the private world that an invitation code leads to, for use with Route or
// [World.Travel]. The code's case, spaces and hyphens do not matter.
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

// SetLabel puts the world in the list of open worlds that any client can read, with its name and a
// label of up to 200 bytes. An empty label takes it off the list. A [Private] world is listed only
// if its kind has [Kind.PublicInvitations].
func (w *World) SetLabel(label string) { w.core().SetLabel(label) }

// withDefaultKey replaces an empty Key with "0".
func (id WorldID) withDefaultKey() WorldID {
	id.Key = cmp.Or(id.Key, "0")
	return id
}

func engineIDs(entities []Entity) []ecs.ID {
	ids := make([]ecs.ID, len(entities))
	for i, e := range entities {
		ids[i] = ecs.ID(e)
	}
	return ids
}
