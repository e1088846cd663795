package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/frame"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxGroups is the most groups that count for one player. Each adds a layer to their view.
const maxGroups = 32

// exposureOf is the one rule for who sees an entity. The grid must be up to date.
//
// A child is shown to others only if neither it nor any child above it is private. Each Audience on
// the way up then narrows who sees it. The root decides the place and the owner.
func (w *World) exposureOf(slot ecs.Slot) frame.Exposure {
	parents, audiences := w.Parents(), w.columns[audienceColumn]
	var limits [][]string
	private := false
	for {
		isChild := parents.Present().Has(slot)
		private = private || isChild && w.isPrivate(slot)
		if !private && audiences.Present().Has(slot) {
			limits = append(limits, groupsAt(audiences, slot))
		}
		if !isChild {
			break
		}
		slot, _ = w.table.Slot(parentOf(parents.At(slot)))
	}
	var exposure frame.Exposure
	switch {
	case private: // Only its owner sees it, from anywhere, so it needs no groups and no place.
	case limits == nil:
		exposure = frame.Exposure{Place: w.placeOf(slot), Groups: frame.Everyone}
	default:
		exposure = frame.Exposure{Place: w.placeOf(slot), Groups: w.groupsWithin(limits)}
	}
	if p := w.playerAt(slot); p != nil {
		exposure.Owner = p.seat
		exposure.Away = w.columns[watchingColumn].Present().Has(slot)
	}
	return exposure
}

// isPrivate reports whether a child is hidden from everyone but its owner. It is, unless it is Public
// or has an Audience that it was given as a child.
func (w *World) isPrivate(slot ecs.Slot) bool {
	if w.columns[publicColumn].Present().Has(slot) {
		return false
	}
	if !w.columns[audienceColumn].Present().Has(slot) {
		return true
	}
	mark, _ := findMark[rootAudience](w, slot)
	return mark != nil && mark.Groups == w.describeAudience(slot)
}

// playerAt returns the player in a slot, or nil. The grid's bitset spares most slots a map look-up.
func (w *World) playerAt(slot ecs.Slot) *player {
	if !w.grid.IsPlayer(slot) {
		return nil
	}
	return w.roster.byEntity[w.table.ID(slot)]
}

// placeOf returns a root's sector, for deciding who sees it. With SeeAll, nothing has a place.
func (w *World) placeOf(slot ecs.Slot) tick.Place {
	if w.config.Kind.SeeAll {
		return tick.Place{}
	}
	return w.grid.Place(slot)
}

// viewOf returns a player's view, and how many groups they are in. The view has at most maxGroups.
func (w *World) viewOf(p *player) (view tick.View, groups int) {
	view = tick.View{Seat: p.seat, Place: w.placeOf(w.viewpoint(p))}
	if viewers := w.columns[viewerColumn]; viewers.Present().Has(p.slot) {
		view.Groups = groupsAt(viewers, p.slot)
	}
	groups = len(view.Groups)
	view.Groups = view.Groups[:min(groups, maxGroups)]
	return view, groups
}

// Sees reports whether a player may see an entity just now.
func (w *World) Sees(viewer, e ecs.ID) bool {
	p := w.roster.byEntity[viewer]
	slot, alive := w.table.Slot(e)
	if p == nil || !alive {
		return false
	}
	w.grid.Refresh()
	view, _ := w.viewOf(p)
	return w.shows(withPersonalGroup(view), w.exposureOf(slot))
}

// shows reports whether a view has an entity with the given exposure in it.
func (w *World) shows(view tick.View, exposure frame.Exposure) bool {
	if exposure.Owner == view.Seat {
		return true
	}
	dx, dy := int64(exposure.X)-int64(view.Place.X), int64(exposure.Y)-int64(view.Place.Y)
	inRange := view.Place.Placed && max(dx, -dx, dy, -dy) <= int64(w.config.Kind.ViewRadius)
	if exposure.Placed && !inRange {
		return false
	}
	return slices.ContainsFunc(exposure.Groups, func(group string) bool {
		return group == "" || slices.Contains(view.Groups, group)
	})
}

// pastView is a view that a player had from the tick since until their next view.
type pastView struct {
	tick.View
	since uint64
}

// publishedPlace returns the centre of the player's view, as it was last published.
func (p *player) publishedPlace() tick.Place { return p.views[len(p.views)-1].Place }

// oldestSeenTick returns the earliest tick whose state a command in this tick may be aimed at.
func (w *World) oldestSeenTick() uint64 { return w.tick - min(w.tick, 1+w.config.Kind.RewindTicks()) }

// sawLately reports whether an entity is alive, and a player sees it or was shown it within the rewind window.
func (w *World) sawLately(p *player, e ecs.ID) bool {
	slot, alive := w.table.Slot(e)
	if !alive {
		return false
	}
	if w.Sees(p.entity, e) {
		return true
	}
	until := w.tick
	for _, view := range slices.Backward(p.views) {
		for at := max(view.since, w.oldestSeenTick()); at < until; at++ {
			if exposure, shown := w.frames.ExposureAt(slot, at); shown && w.shows(view.View, exposure) {
				return true
			}
		}
		until = view.since
	}
	return false
}
