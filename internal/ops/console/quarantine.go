package console

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// lookTime is how long the list of what is quarantined waits for all its worlds. One that is stuck is left out.
const lookTime = 2 * time.Second

// heldEvent is the event in a quarantined item or a parked post.
type heldEvent struct {
	Event string          `json:"event"` // Its declared name, or "" if there is none or it cannot be read.
	Value json.RawMessage `json:"value"`
}

func (a *calls) heldEvent(event any) (held heldEvent) {
	if event != nil {
		held.Event, held.Value = a.rules.EventJSON(event)
	}
	return held
}

type itemRow struct {
	World  string     `json:"world"`
	Item   int64      `json:"item,string"`
	Sort   world.Sort `json:"sort"`
	Code   string     `json:"code"`
	Player string     `json:"player"`
	Entity uint64     `json:"entity"`
	About  string     `json:"about"`
	Reason string     `json:"reason"`
	Since  int64      `json:"since"`
	heldEvent
}

type postRow struct {
	Post   string `json:"post"`
	From   string `json:"from"` // A world, or "" for a post from outside.
	Sender string `json:"sender"`
	To     string `json:"to"` // A world or a player.
	Reason string `json:"reason"`
	heldEvent
}

type quarantineAnswer struct {
	Items listing[itemRow] `json:"items"`
	Posts listing[postRow] `json:"posts"`
}

func (a *calls) quarantine(ctx context.Context, _ struct{}) (quarantineAnswer, error) {
	parked, count, err := a.server.Parked(ctx)
	if err != nil {
		return quarantineAnswer{}, err
	}
	var posts []postRow
	for _, p := range parked {
		posts = append(posts, postRow{p.ID, p.From.String(), p.Sender, p.Addressee.String(), p.Reason, a.heldEvent(p.Event)})
	}
	return quarantineAnswer{a.items(ctx), listing[postRow]{list(posts).Rows, count}}, nil
}

// items shares the rows out among the worlds, so that a flood in one does not hide the others'.
func (a *calls) items(ctx context.Context) listing[itemRow] {
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	worlds := slices.DeleteFunc(a.server.Census().Worlds, func(w metrics.WorldCensus) bool { return w.Quarantined == 0 })
	slices.SortFunc(worlds, func(v, w metrics.WorldCensus) int {
		return cmp.Or(cmp.Compare(v.Quarantined, w.Quarantined), cmp.Compare(v.Kind, w.Kind), cmp.Compare(v.Key, w.Key))
	})
	var rows []itemRow
	total := 0
	for i, census := range worlds {
		total += census.Quarantined
		share := (maxRows - len(rows) + len(worlds) - i - 1) / (len(worlds) - i)
		if share > 0 {
			rows = append(rows, a.itemsIn(ctx, census.Kind+"/"+census.Key, share)...)
		}
	}
	return listing[itemRow]{list(rows).Rows, max(total, len(rows))}
}

func (a *calls) itemsIn(ctx context.Context, name string, most int) (rows []itemRow) {
	var items []world.QuarantineItem
	if a.within(ctx, name, func(ctx context.Context, w RunningWorld) error {
		return w.Look(ctx, func(w *world.World, _ *metrics.WorldMeter) { items = w.Quarantine() })
	}) != nil {
		return nil
	}
	for _, item := range inspect.Foremost(items, most) {
		rows = append(rows, itemRow{
			World: name, Item: item.ID, Sort: item.Sort, Code: item.Call.Code, Player: item.Call.Player,
			Entity: cmp.Or(uint64(item.Owner), item.Call.Entity), About: item.Call.Detail, Reason: item.Reason, Since: item.Date,
			heldEvent: a.heldEvent(item.Value),
		})
	}
	return rows
}

// release names what to take out of quarantine: an item of a world, all of a world's, a parked post or all of those.
type release struct {
	World string `json:"world"`
	Item  int64  `json:"item,string"`
	Post  string `json:"post"`
	All   bool   `json:"all"`
}

func (r release) check() error {
	one := r.World != "" && r.Item != 0 && r.Post == "" || r.World == "" && r.Item == 0 && r.Post != ""
	all := r.Item == 0 && r.Post == ""
	if r.All && all || !r.All && one {
		return nil
	}
	return Refuse(http.StatusBadRequest, `give "world" with "item" or "all", or for parked posts "post" or "all"`)
}

func (a *calls) releaser(action tick.AdminAction) func(context.Context, release) (struct{}, error) {
	return func(ctx context.Context, r release) (struct{}, error) {
		if err := r.check(); err != nil {
			return struct{}{}, err
		}
		a.audit("asked to "+string(action)+" what is quarantined", "world", r.World, "item", r.Item, "post", r.Post, "all", r.All)
		if r.World == "" {
			return struct{}{}, a.server.Unpark(ctx, action, r.Post)
		}
		return struct{}{}, a.within(ctx, r.World, func(ctx context.Context, w RunningWorld) error {
			refusal, err := w.Order(ctx, tick.AdminOrder{Action: action, Entity: uint64(r.Item)})
			if refusal != "" {
				return Refuse(http.StatusUnprocessableEntity, "%s", refusal)
			}
			return err
		})
	}
}
