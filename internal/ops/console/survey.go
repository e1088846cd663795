package console

import (
	"context"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/metrics"
)

type surveyQuery struct {
	World string `json:"world"`
	View  *box   `json:"view"` // by default, all that has a place
	With  string `json:"with"` // the component that the listed entities have, or "" for any
}

type surveyAnswer struct {
	Tick     uint64               `json:"tick"`
	Time     int64                `json:"time"` // world time, in ticks
	Stopped  bool                 `json:"stopped"`
	Paused   bool                 `json:"paused"` // by an operator
	Entities int                  `json:"entities"`
	Counts   []int                `json:"counts"` // by column
	Players  map[ecs.ID]string    `json:"players"`
	Chart    chart                `json:"chart"`
	List     listing[listedThing] `json:"list"`
	Times    *times               `json:"times"` // null if nothing is counted
	Bytes    weights              `json:"bytes"`
}

type listedThing struct {
	ID   ecs.ID `json:"id"`
	Sort int    `json:"sort"`
}

// times and weights only grow, so that each watcher can take its own differences.
type times struct {
	Ticks int64              `json:"ticks"`
	Busy  float64            `json:"busy"`
	Code  map[string]float64 `json:"code"`
}

type weights struct {
	Over       float64            `json:"over"`
	Components map[string]float64 `json:"components"`
}

func (a *calls) survey(ctx context.Context, q surveyQuery) (answer surveyAnswer, _ error) {
	var s *inspect.Survey
	var kind *rules.Kind
	var totals *metrics.Totals
	if err := a.within(ctx, q.World, func(ctx context.Context, w RunningWorld) error {
		bytes, over := w.Weigh()
		answer.Bytes = weights{millis(over), bytes}
		return w.Look(ctx, func(w *world.World, m *metrics.WorldMeter) {
			s, kind = inspect.TakeSurvey(w), w.Kind()
			if m != nil {
				totals = new(m.Totals())
			}
		})
	}); err != nil {
		return surveyAnswer{}, err
	}
	answer.Tick, answer.Time, answer.Stopped, answer.Paused = s.Tick, s.Clock.Ticks(s.Tick), s.Clock.Paused, s.Held
	answer.Counts, answer.Players = s.Counts, s.Players
	sorts := a.sorter(s)
	answer.Chart = drawChart(s, kind.SectorSize, q.View, sorts)
	answer.Entities, answer.List = a.listEntities(s, q.With, sorts)
	if totals != nil {
		answer.Times = &times{totals.Ticks, millis(totals.Busy), map[string]float64{}}
		for i, name := range kind.CodeNames() {
			answer.Times.Code[name] = millis(totals.Spent[i])
		}
	}
	return answer, nil
}

// noSort is the sort of an entity that has no component of the game's.
const noSort = -1

// sorter guesses what an entity is, as a column: the rarest of the game's own components that it has, or else of those
// of package motion, which say less.
func (a *calls) sorter(s *inspect.Survey) func(ecs.Slot) int {
	var columns []int
	for i, column := range a.columns {
		if !column.Builtin && column.Role == rules.Component && s.Counts[i] > 0 {
			columns = append(columns, i)
		}
	}
	rank := func(i int) int {
		if strings.HasSuffix(a.columns[i].Type.Go.PkgPath(), "/orrery/motion") {
			return len(s.IDs) + s.Counts[i]
		}
		return s.Counts[i]
	}
	slices.SortStableFunc(columns, func(a, b int) int { return rank(a) - rank(b) })
	return func(slot ecs.Slot) int {
		for _, i := range columns {
			if s.Present[i].Has(slot) {
				return i
			}
		}
		return noSort
	}
}

func (a *calls) listEntities(s *inspect.Survey, with string, sortOf func(ecs.Slot) int) (all int, l listing[listedThing]) {
	column := slices.IndexFunc(a.columns, func(c inspect.ColumnInfo) bool { return c.Name == with })
	l.Rows = []listedThing{}
	for slot, id := range s.IDs {
		if id <= ecs.ResourceID {
			continue
		}
		all++
		if with == "" || column >= 0 && s.Present[column].Has(ecs.Slot(slot)) {
			l.Matched++
			if l.Matched <= maxRows {
				l.Rows = append(l.Rows, listedThing{id, sortOf(ecs.Slot(slot))})
			}
		}
	}
	return all, l
}
