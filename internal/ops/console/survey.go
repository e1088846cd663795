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
	View  *box   `json:"view"` // The part to chart. The default covers every position.
	With  string `json:"with"` // If this is not "", only entities with that component are listed.
}

type surveyAnswer struct {
	Tick     uint64             `json:"tick"`
	Time     int64              `json:"time"`    // The world time, in ticks.
	Stopped  bool               `json:"stopped"` // The game has paused the world's clock.
	Paused   bool               `json:"paused"`  // An operator has paused the world.
	Entities int                `json:"entities"`
	Counts   []int              `json:"counts"` // The number of entities in each column.
	Players  map[ecs.ID]string  `json:"players"`
	Chart    chart              `json:"chart"`
	List     listing[entityRow] `json:"list"`
	Times    *tickTimes         `json:"times"` // Times is null if metrics are off.
	Bytes    trafficBytes       `json:"bytes"`
}

type entityRow struct {
	ID   ecs.ID `json:"id"`
	Sort int    `json:"sort"` // The entity's category. See categoriser.
}

// tickTimes says where a world's time has gone. Like trafficBytes it only grows, so that each open
// console can work out its own rates.
type tickTimes struct {
	Ticks int64              `json:"ticks"`
	Busy  float64            `json:"busy"`
	Code  map[string]float64 `json:"code"`
}

// trafficBytes has the bytes that clients were sent by component, and the time that they cover.
type trafficBytes struct {
	Over       float64            `json:"over"`
	Components map[string]float64 `json:"components"`
}

// survey returns all that the console's page shows of one world.
func (a *calls) survey(ctx context.Context, q surveyQuery) (answer surveyAnswer, _ error) {
	var s *inspect.Survey
	var kind *rules.Kind
	var totals *metrics.Totals
	if err := a.withWorld(ctx, q.World, func(ctx context.Context, w RunningWorld) error {
		bytes, over := w.Weigh()
		answer.Bytes = trafficBytes{millis(over), bytes}
		return w.Look(ctx, func(w *world.World, m *metrics.WorldMeter) {
			s = inspect.TakeSurvey(w)
			kind = w.Kind()
			if m != nil {
				totals = new(m.Totals())
			}
		})
	}); err != nil {
		return surveyAnswer{}, err
	}
	answer.Tick = s.Tick
	answer.Time = s.Clock.Ticks(s.Tick)
	answer.Stopped = s.Clock.Paused
	answer.Paused = s.Held
	answer.Counts = s.Counts
	answer.Players = s.Players
	categoryOf := a.categoriser(s)
	answer.Chart = drawChart(s, kind.SectorSize, q.View, categoryOf)
	answer.Entities, answer.List = a.listEntities(s, q.With, categoryOf)
	if totals != nil {
		answer.Times = &tickTimes{totals.Ticks, millis(totals.Busy), map[string]float64{}}
		for i, name := range kind.CodeNames() {
			answer.Times.Code[name] = millis(totals.Spent[i])
		}
	}
	return answer, nil
}

// noCategory is the category of an entity that has none of the game's components.
const noCategory = -1

// categoriser returns a function that guesses what an entity is. The answer is the column of the
// rarest of the game's own components that the entity has. The components of package motion say
// less, so they come last.
func (a *calls) categoriser(s *inspect.Survey) func(ecs.Slot) int {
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
		return noCategory
	}
}

// listEntities counts all entities, and lists the first of those that have the component named by
// with.
func (a *calls) listEntities(
	s *inspect.Survey, with string, categoryOf func(ecs.Slot) int,
) (all int, l listing[entityRow]) {
	column := slices.IndexFunc(a.columns, func(c inspect.ColumnInfo) bool { return c.Name == with })
	l.Rows = []entityRow{}
	for slot, id := range s.IDs {
		if id <= ecs.ResourceID {
			continue
		}
		all++
		if with == "" || column >= 0 && s.Present[column].Has(ecs.Slot(slot)) {
			l.Matched++
			if l.Matched <= maxRows {
				l.Rows = append(l.Rows, entityRow{id, categoryOf(ecs.Slot(slot))})
			}
		}
	}
	return all, l
}
