package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// maxRows is the most worlds, players or entities in a list. A filter finds the others.
const maxRows = 200

// millis converts a duration to milliseconds, the unit of every time in an answer.
func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

type kindInfo struct {
	TickRate   int     `json:"tickRate"`
	MaxPlayers int     `json:"maxPlayers"`
	SectorSize float64 `json:"sectorSize"`
	Side       int     `json:"side"`
}

type gameInfo struct {
	Name      string               `json:"name"`
	Metered   bool                 `json:"metered"`
	Clustered bool                 `json:"clustered"`
	Kinds     map[string]kindInfo  `json:"kinds"`
	Columns   []inspect.ColumnInfo `json:"columns"`
}

// game describes the game's declarations, which do not change while the server runs.
func (a *calls) game(context.Context, struct{}) (gameInfo, error) {
	info := gameInfo{
		Name:      a.rules.Name,
		Metered:   a.meter != nil,
		Clustered: a.server.Clustered(),
		Kinds:     map[string]kindInfo{},
		Columns:   a.columns,
	}
	for _, k := range a.rules.Kinds {
		info.Kinds[k.Name] = kindInfo{
			TickRate:   k.TickRate,
			MaxPlayers: k.MaxPlayers,
			SectorSize: k.SectorSize,
			Side:       k.Side(),
		}
	}
	return info, nil
}

// WorldsQuery asks for a list of worlds.
type WorldsQuery struct {
	Filter string `json:"filter"`
	Sort   string `json:"sort"`
	All    bool   `json:"all"` // All asks for the worlds of every node, and not only of this one.
}

// Worlds is the answer to a WorldsQuery.
type Worlds = listing[worldRow]

type worldRow struct {
	Name       string        `json:"name"`
	Label      string        `json:"label"`
	State      metrics.State `json:"state"`
	Players    int           `json:"players"`
	Spectators int           `json:"spectators"`
	Away       int           `json:"away"`
	Entities   int           `json:"entities"`
	Tick       float64       `json:"tick"`
	WorstTick  float64       `json:"worstTick"`
	SaveLag    *float64      `json:"saveLag"` // SaveLag is null in an Unsaved world.
	// Node is set only in a list of every node's worlds.
	Node int64 `json:"node,omitempty"`
}

type serverTotals struct {
	Worlds      int     `json:"worlds"`
	Players     int     `json:"players"`
	Connections int     `json:"connections"`
	SaveLag     float64 `json:"saveLag"`

	// The remaining fields count from the start of the server.
	Busy     float64 `json:"busy"`
	Late     int64   `json:"late"`
	Sent     int64   `json:"sent"`
	Received int64   `json:"received"`
	Refused  int     `json:"refused"`
}

// listing has the first maxRows rows that matched a filter, and the number of all that did.
type listing[Row any] struct {
	Rows    []Row `json:"rows"`
	Matched int   `json:"matched"`
}

func list[Row any](rows []Row) listing[Row] {
	return listing[Row]{append([]Row{}, rows[:min(len(rows), maxRows)]...), len(rows)}
}

// matches reports whether any of the texts contains the filter, ignoring case.
func matches(filter string, texts ...string) bool {
	return filter == "" || slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(strings.ToLower(text), strings.ToLower(filter))
	})
}

type worldsAnswer struct {
	listing[worldRow]
	Totals serverTotals `json:"totals"`
}

// sortKeys has the value behind each order in which worlds can be listed. The greatest comes first.
var sortKeys = map[string]func(worldRow) float64{
	"name":     func(worldRow) float64 { return 0 },
	"players":  func(w worldRow) float64 { return float64(w.Players) },
	"entities": func(w worldRow) float64 { return float64(w.Entities) },
	"tick":     func(w worldRow) float64 { return w.Tick },
	"saveLag":  func(w worldRow) float64 { return *cmp.Or(w.SaveLag, new(0.0)) },
}

// sort orders rows as the query asks. Ties go by name, with shorter keys first so that 2 comes
// before 10.
func (q WorldsQuery) sort(rows []worldRow) error {
	rank := sortKeys[cmp.Or(q.Sort, "players")]
	if rank == nil {
		return Refuse(http.StatusBadRequest,
			"worlds are sorted by name, players, entities, tick or saveLag")
	}
	slices.SortFunc(rows, func(a, b worldRow) int {
		x := tick.ParseWorldID(a.Name)
		y := tick.ParseWorldID(b.Name)
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(x.Kind, y.Kind),
			cmp.Compare(len(x.Key), len(y.Key)), cmp.Compare(x.Key, y.Key))
	})
	return nil
}

// ListWorlds answers a query from one server's census.
func ListWorlds(census metrics.Census, q WorldsQuery) (Worlds, error) {
	var rows []worldRow
	for _, w := range census.Worlds {
		row := worldRow{
			Name:       w.Kind + "/" + w.Key,
			Label:      w.Label,
			State:      w.State,
			Players:    w.Players,
			Spectators: w.Spectators,
			Away:       w.Away,
			Entities:   w.Entities,
			Tick:       millis(w.Tick),
			WorstTick:  millis(w.WorstTick),
		}
		if w.Saved {
			row.SaveLag = new(millis(w.SaveLag))
		}
		if matches(q.Filter, row.Name, row.Label) {
			rows = append(rows, row)
		}
	}
	err := q.sort(rows)
	return list(rows), err
}

// worlds lists the worlds of this node, or of the whole cluster. The totals are always this node's.
func (a *calls) worlds(_ context.Context, q WorldsQuery) (worldsAnswer, error) {
	census := a.server.Census()
	worlds, err := ListWorlds(census, q)
	if err != nil || !q.All || !a.server.Clustered() {
		return worldsAnswer{worlds, a.total(census)}, err
	}
	self, nodes := a.server.OtherWorlds(q)
	nodes[self] = worlds
	var rows []worldRow
	matched := 0
	for node, listed := range nodes {
		for _, row := range listed.Rows {
			row.Node = node
			rows = append(rows, row)
		}
		matched += listed.Matched
	}
	err = q.sort(rows)
	return worldsAnswer{Worlds{list(rows).Rows, matched}, a.total(census)}, err
}

func (a *calls) total(census metrics.Census) serverTotals {
	t := serverTotals{Connections: census.Connections}
	for _, w := range census.Worlds {
		if w.State != metrics.Stopped {
			t.Worlds++
		}
		t.Players += w.Players
		t.SaveLag = max(t.SaveLag, millis(w.SaveLag))
	}
	for _, count := range census.Refused {
		t.Refused += count
	}
	if a.meter != nil {
		t.Sent = a.meter.Sent.Load()
		t.Received = a.meter.Received.Load()
		for _, k := range a.meter.Kinds {
			t.Busy += millis(time.Duration(k.Ticks.Sum.Load()))
			t.Late += k.Late.Load()
		}
	}
	return t
}
