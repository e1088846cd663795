package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/frame"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxGroups is the most groups that one player sees through. Each costs a layer of their view.
const maxGroups = 32

// exposureOf is the one rule of who sees what. The grid must be up to date.
func (w *World) exposureOf(slot ecs.Slot) frame.Exposure {
	var exposure frame.Exposure
	parents, audiences, public := w.columns[parentColumn], w.columns[audienceColumn], w.columns[publicColumn]

	// Going up the tree, the first entity that is not a public child decides the groups, and the root the rest.
	for decided := false; ; {
		isChild := parents.Present().Has(slot)
		switch {
		case decided:
		case audiences.Present().Has(slot):
			exposure.Groups, decided = groupsAt(audiences, slot), true
		case !isChild:
			exposure.Groups = frame.Everyone
		case !public.Present().Has(slot):
			decided = true
		}
		if !isChild {
			break
		}
		slot, _ = w.table.Slot(parentOf(parents.At(slot)))
	}
	exposure.Place = w.placeOf(slot)
	if p := w.playerAt(slot); p != nil {
		exposure.Owner, exposure.Away = p.seat, w.columns[watchingColumn].Present().Has(slot)
	}
	return exposure
}

// audienceOf returns the groups of an entity's Audience, or else of the nearest one above it. The caller only reads them.
// It also answers for an entity that was destroyed in this tick.
func (w *World) audienceOf(e ecs.ID) (groups []string, limited bool) {
	for audiences := w.columns[audienceColumn]; e != 0; e = w.Parent(e) {
		if audiences.Has(e) || audiences.Had(e) {
			return *(*[]string)(audiences.Read(e)), true
		}
	}
	return nil, false
}

// playerAt spares most slots the look-up.
func (w *World) playerAt(slot ecs.Slot) *player {
	if !w.grid.IsPlayer(slot) {
		return nil
	}
	return w.roster.byEntity[w.table.ID(slot)]
}

func (w *World) placeOf(slot ecs.Slot) tick.Place {
	if w.config.Kind.SeeAll {
		return tick.Place{}
	}
	return w.grid.Place(slot)
}

// groupsAt reads a list of groups. The empty name means everyone to a frame, so here it means nobody.
func groupsAt(column *ecs.Column, slot ecs.Slot) []string {
	groups := slices.Clone(*(*[]string)(column.At(slot)))
	slices.Sort(groups)
	return slices.DeleteFunc(slices.Compact(groups), func(group string) bool { return group == "" })
}

// viewOf also counts the groups that the player is in, of which the view may have fewer.
func (w *World) viewOf(p *player) (view tick.View, groups int) {
	view = tick.View{Seat: p.seat, Place: w.placeOf(w.eye(p))}
	if viewers := w.columns[viewerColumn]; viewers.Present().Has(p.slot) {
		view.Groups = groupsAt(viewers, p.slot)
	}
	groups = len(view.Groups)
	view.Groups = view.Groups[:min(groups, maxGroups)]
	return view, groups
}

// Sees reports whether a player may see an entity, as things stand.
func (w *World) Sees(viewer, e ecs.ID) bool {
	p := w.roster.byEntity[viewer]
	slot, alive := w.table.Slot(e)
	if p == nil || !alive {
		return false
	}
	w.grid.Refresh()
	view, _ := w.viewOf(p)
	return w.shows(view, w.exposureOf(slot))
}

func (w *World) shows(view tick.View, exposure frame.Exposure) bool {
	dx, dy := int64(exposure.X)-int64(view.Place.X), int64(exposure.Y)-int64(view.Place.Y)
	near := !exposure.Placed || view.Place.Placed && max(dx, -dx, dy, -dy) <= int64(w.config.Kind.ViewRadius)
	return exposure.Owner == view.Seat || near && slices.ContainsFunc(exposure.Groups, func(group string) bool {
		return group == "" || slices.Contains(view.Groups, group)
	})
}

// pastView is a view that a player had from one tick until their next.
type pastView struct {
	tick.View
	since uint64
}

// lookingFrom returns the middle of a player's view, as last published.
func (p *player) lookingFrom() tick.Place { return p.views[len(p.views)-1].Place }

// oldestSeen is the earliest tick whose state a command in this tick may have been aimed at.
func (w *World) oldestSeen() uint64 { return w.tick - min(w.tick, 1+w.config.Kind.RewindTicks()) }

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
		for at := max(view.since, w.oldestSeen()); at < until; at++ {
			if exposure, shown := w.frames.ExposureAt(slot, at); shown && w.shows(view.View, exposure) {
				return true
			}
		}
		until = view.since
	}
	return false
}
