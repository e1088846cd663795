package world

import (
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file combines the audiences of a tree. A player must be in all of those above an entity.
//
// A frame can only show an entity to whole groups. A player who is in one Audience as "crew" and in
// the other as "officer" is in no group that may see it as a whole. So they are shown it through
// their personal group, which has no other member.

// personalPrefix starts the name of a personal group. It is not UTF-8, and sorts after all that is.
const personalPrefix = "\xff\xff"

func personalGroup(seat tick.Seat) string {
	return personalPrefix + strconv.FormatUint(uint64(seat), 10)
}

// withPersonalGroup adds its player's personal group to a view. A player with fewer than two groups
// never needs one.
func withPersonalGroup(view tick.View) tick.View {
	if len(view.Groups) > 1 {
		view.Groups = append(view.Groups, personalGroup(view.Seat))
	}
	return view
}

// groupsAt returns the groups of an Audience or a Viewer, sorted and each once. It leaves out the
// names that in a frame would mean everyone, or a personal group.
func groupsAt(column *ecs.Column, slot ecs.Slot) []string {
	groups := slices.Clone(*(*[]string)(column.At(slot)))
	slices.Sort(groups)
	return slices.DeleteFunc(slices.Compact(groups), func(group string) bool {
		return group == "" || strings.HasPrefix(group, personalPrefix)
	})
}

// audiencesOf returns the groups of an entity's Audience and of each of its ancestors', nearest
// first. It also works for an entity that was destroyed in this tick. The caller must not change
// the groups.
func (w *World) audiencesOf(e ecs.ID) (limits [][]string) {
	audiences := w.columns[audienceColumn]
	for ; e != 0; e = w.Parent(e) {
		if audiences.Has(e) || audiences.Had(e) {
			limits = append(limits, *(*[]string)(audiences.Read(e)))
		}
	}
	return limits
}

// isInAll reports whether each of the audiences has one of the groups.
func isInAll(audiences [][]string, groups ...string) bool {
	for _, audience := range audiences {
		if !slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(audience, group) }) {
			return false
		}
	}
	return true
}

// commonGroups returns the groups that are in each of the audiences.
func commonGroups(audiences [][]string) []string {
	return slices.DeleteFunc(slices.Clone(audiences[0]), func(group string) bool {
		return !isInAll(audiences, group)
	})
}

// groupsWithin returns, in order, groups whose members are just the players who are in all of the
// audiences. Each audience must come from groupsAt.
func (w *World) groupsWithin(audiences [][]string) []string {
	if len(audiences) == 1 {
		return audiences[0]
	}
	common := commonGroups(audiences)
	if slices.ContainsFunc(audiences, func(audience []string) bool { return len(audience) == len(common) }) {
		return common // One audience is part of all the others.
	}
	var personal []string
	for p := range w.roster.all {
		// Try all of the player's groups first, since that is cheaper than making their view.
		if !isInAll(audiences, *(*[]string)(w.columns[viewerColumn].Read(p.entity))...) {
			continue
		}
		view, _ := w.viewOf(p)
		if isInAll(audiences, view.Groups...) && !isInAll([][]string{common}, view.Groups...) {
			personal = append(personal, personalGroup(p.seat))
		}
	}
	slices.Sort(personal)
	return append(common, personal...)
}

// followNestedAudiences runs before the views and the frame are published. It gives the views their
// personal groups for as long as any child has an Audience. If players have changed groups, it has
// the frame work out again who sees those children.
func (w *World) followNestedAudiences() {
	viewersChanged := !w.changes.viewers.Unchanged()
	if !viewersChanged && w.changes.exposure.Unchanged() {
		return
	}
	nested := false
	for slot := range w.columns[audienceColumn].Present().Common(w.Parents().Present()) {
		nested = true
		if !viewersChanged {
			break
		}
		w.markExposureStale(slot)
	}
	if nested == w.nestedAudiences {
		return
	}
	w.nestedAudiences = nested
	for p := range w.roster.all {
		if len(p.views[len(p.views)-1].Groups) > 1 {
			w.publishView(p)
		}
	}
}
