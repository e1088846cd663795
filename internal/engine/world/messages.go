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
	d := w.game.MustType(rules.Message, reflect.TypeOf(message).Elem())
	checkRoom(len(w.out.ReliableMessages), "messages")
	if !d.Schema.Sendable(reflect.ValueOf(message).UnsafePointer()) {
		w.warn("clients are sent another value", "the message %s has a number %s", d.Name, unsendableAdvice)
	}
	notice := tick.ReliableMessage{Type: d.Number, From: uint64(from), Value: message}
	for _, e := range to {
		if p := w.roster.byEntity[e]; p != nil {
			notice.To = append(notice.To, p.seat)
		}
	}
	if len(notice.To) > 0 {
		w.out.ReliableMessages = append(w.out.ReliableMessages, notice)
	}
}

// SendNear queues a message for the players within radius of from's root, less those in except and those from whom
// an Audience hides it.
func (w *World) SendNear(from ecs.ID, radius float64, message any, except func(ecs.ID) bool) {
	positions, root := w.columns[positionColumn], w.Root(from)
	// A sender that was destroyed in this tick still has its say.
	if !positions.Has(root) && !positions.Had(root) {
		w.Mistake("SendNear was given entity %d, which has no position; use Send or Broadcast", from)
		return
	}
	centre := *(*space.Vec)(positions.Read(root))
	near := sector.AppendPlayersWithin[ecs.ID](w.grid, nil, centre, radius)
	for p := range w.watchers { // they hear what their target does
		if _, found := slices.BinarySearch(near, p.entity); !found && positions.Present().Has(w.eye(p)) {
			if (*space.Vec)(positions.At(w.eye(p))).Sub(centre).Len() <= radius {
				near = append(near, p.entity)
				slices.Sort(near)
			}
		}
	}
	if groups, limited := w.audienceOf(from); limited {
		near = slices.DeleteFunc(near, func(e ecs.ID) bool { return e != root && !w.isInGroups(e, groups) })
	}
	w.Send(slices.DeleteFunc(near, except), from, message)
}

// isInGroups reports whether a player sees through one of some groups.
func (w *World) isInGroups(player ecs.ID, groups []string) bool {
	view, _ := w.viewOf(w.roster.byEntity[player])
	return slices.ContainsFunc(view.Groups, func(group string) bool { return slices.Contains(groups, group) })
}

// IsMessage reports whether a value, given by pointer, is of a type that is declared as a message.
func (w *World) IsMessage(value any) bool {
	return w.game.Declares(rules.Message, reflect.TypeOf(value).Elem()) == nil
}
