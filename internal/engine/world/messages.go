package world

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// Send queues a message, given by pointer, for those of the entities that are players.
func (w *World) Send(to []ecs.ID, from ecs.ID, message any) {
	t := w.game.TypeOf(rules.Message, message)
	checkOutgoing(len(w.out.ReliableMessages), "messages")
	if !t.Schema.Sendable(reflect.ValueOf(message).UnsafePointer()) {
		w.warn("clients are sent another value", "the message %s has a number %s", t.Name, unsendableAdvice)
	}
	reliable := tick.ReliableMessage{Type: t.Number, From: uint64(from), Value: message}
	for _, e := range to {
		if p := w.roster.byEntity[e]; p != nil {
			reliable.To = append(reliable.To, p.seat)
		}
	}
	if len(reliable.To) > 0 {
		w.out.ReliableMessages = append(w.out.ReliableMessages, reliable)
	}
}

// SendNear queues a message for the players within radius of from's root. It leaves out those for
// whom except is true, and those from whom an Audience hides the sender. Only its owner learns the
// id of a private child. The others are told of what holds it.
func (w *World) SendNear(from ecs.ID, radius float64, message any, except func(ecs.ID) bool) {
	positions := w.Positions()
	root := w.Root(from)
	if !positions.Has(root) && !positions.Had(root) { // A sender that was destroyed in this tick still counts.
		w.Mistake("SendNear was given entity %d, which has no position; use Send or Broadcast", from)
		return
	}
	near := w.playersWithin(*(*space.Vec)(positions.Read(root)), radius)
	if limits := w.audiencesOf(from); limits != nil {
		near = slices.DeleteFunc(near, func(e ecs.ID) bool { return e != root && !w.isInAudiences(e, limits) })
	}
	near = slices.DeleteFunc(near, except)
	shown := w.nearestPublic(from)
	if owner := slices.Index(near, root); owner >= 0 && shown != from {
		near = slices.Delete(near, owner, owner+1)
		w.Send([]ecs.ID{root}, from, message)
	}
	w.Send(near, shown, message)
}

// nearestPublic returns e, or else its nearest ancestor, that neither is a private child nor is inside
// one. It also works for an entity that was destroyed in this tick. Such a one has lost its marks, so
// it counts as private unless it was Public.
func (w *World) nearestPublic(e ecs.ID) ecs.ID {
	nearest := e
	for parent := w.Parent(e); parent != 0; parent = w.Parent(e) {
		slot, alive := w.table.Slot(e)
		if alive && w.isPrivate(slot) || !alive && !w.columns[publicColumn].Had(e) {
			nearest = parent
		}
		e = parent
	}
	return nearest
}

// playersWithin returns, in order of id, the players who are in a circle or watch an entity that is.
func (w *World) playersWithin(centre space.Vec, radius float64) []ecs.ID {
	positions := w.Positions()
	near := sector.AppendPlayersWithin[ecs.ID](w.grid, nil, centre, radius)
	for p := range w.watchers {
		i, found := slices.BinarySearch(near, p.entity)
		watched := w.viewpoint(p)
		if found || !positions.Present().Has(watched) {
			continue
		}
		if (*space.Vec)(positions.At(watched)).Sub(centre).Len() <= radius {
			near = slices.Insert(near, i, p.entity)
		}
	}
	return near
}

// isInAudiences reports whether a player is in every one of the audiences.
func (w *World) isInAudiences(player ecs.ID, audiences [][]string) bool {
	view, _ := w.viewOf(w.roster.byEntity[player])
	return isInAll(audiences, view.Groups...)
}

// IsMessage reports whether a value, given by pointer, is of a type that is declared as a message.
func (w *World) IsMessage(value any) bool {
	return w.game.Declares(rules.Message, reflect.TypeOf(value).Elem()) == nil
}
