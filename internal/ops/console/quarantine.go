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

// quarantineTimeout is how long the quarantine call waits for all its worlds together. A world that
// is stuck is left out.
const quarantineTimeout = 2 * time.Second

// heldEvent is the event in a quarantined item or a parked post.
type heldEvent struct {
	// The event's declared name, or "" if it is missing or unreadable.
	Event string          `json:"event"`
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

// quarantine lists the quarantined items of the running worlds, and the parked posts.
func (a *calls) quarantine(ctx context.Context, _ struct{}) (quarantineAnswer, error) {
	parked, count, err := a.server.Parked(ctx)
	if err != nil {
		return quarantineAnswer{}, err
	}
	var posts []postRow
	for _, p := range parked {
		posts = append(posts, postRow{
			Post:      p.ID,
			From:      p.From.String(),
			Sender:    p.Sender,
			To:        p.Addressee.String(),
			Reason:    p.Reason,
			heldEvent: a.heldEvent(p.Event),
		})
	}
	return quarantineAnswer{a.items(ctx), listing[postRow]{list(posts).Rows, count}}, nil
}

// items lists quarantined items. It shares the rows out among the worlds, so that a flood in one
// world does not hide the items of the others.
func (a *calls) items(ctx context.Context) listing[itemRow] {
	ctx, cancel := context.WithTimeout(ctx, quarantineTimeout)
	defer cancel()
	worlds := slices.DeleteFunc(a.server.Census().Worlds, func(w metrics.WorldCensus) bool {
		return w.Quarantined == 0
	})
	slices.SortFunc(worlds, func(v, w metrics.WorldCensus) int {
		return cmp.Or(cmp.Compare(v.Quarantined, w.Quarantined), cmp.Compare(v.Kind, w.Kind),
			cmp.Compare(v.Key, w.Key))
	})
	var rows []itemRow
	total := 0
	for i, census := range worlds {
		total += census.Quarantined
		rowsLeft := maxRows - len(rows)
		worldsLeft := len(worlds) - i
		share := (rowsLeft + worldsLeft - 1) / worldsLeft // This rounds up.
		if share > 0 {
			rows = append(rows, a.itemsIn(ctx, census.Kind+"/"+census.Key, share)...)
		}
	}
	return listing[itemRow]{list(rows).Rows, max(total, len(rows))}
}

// itemsIn returns some of one world's quarantined items, or none if the world does not answer.
func (a *calls) itemsIn(ctx context.Context, name string, most int) (rows []itemRow) {
	var items []world.QuarantineItem
	err := a.withWorld(ctx, name, func(ctx context.Context, w RunningWorld) error {
		return w.Look(ctx, func(w *world.World, _ *metrics.WorldMeter) { items = w.Quarantine() })
	})
	if err != nil {
		return nil
	}
	for _, item := range inspect.Foremost(items, most) {
		rows = append(rows, itemRow{
			World:     name,
			Item:      item.ID,
			Sort:      item.Sort,
			Code:      item.Call.Code,
			Player:    item.Call.Player,
			Entity:    cmp.Or(uint64(item.Owner), item.Call.Entity),
			About:     item.Call.Detail,
			Reason:    item.Reason,
			Since:     item.Date,
			heldEvent: a.heldEvent(item.Value),
		})
	}
	return rows
}

// releaseRequest names what to take out of quarantine: one item of a world, all of a world's items,
// one parked post, or all parked posts.
type releaseRequest struct {
	World string `json:"world"`
	Item  int64  `json:"item,string"`
	Post  string `json:"post"`
	All   bool   `json:"all"`
}

func (r releaseRequest) check() error {
	oneItem := r.World != "" && r.Item != 0 && r.Post == ""
	onePost := r.World == "" && r.Item == 0 && r.Post != ""
	namesNone := r.Item == 0 && r.Post == ""
	if r.All && namesNone || !r.All && (oneItem || onePost) {
		return nil
	}
	return Refuse(http.StatusBadRequest,
		`give "world" with "item" or "all", or for parked posts "post" or "all"`)
}

// releaseCall returns the call that retries or drops what is quarantined.
func (a *calls) releaseCall(action tick.AdminAction) func(context.Context, releaseRequest) (struct{}, error) {
	return func(ctx context.Context, r releaseRequest) (struct{}, error) {
		if err := r.check(); err != nil {
			return struct{}{}, err
		}
		a.audit("asked to "+string(action)+" what is quarantined", "world", r.World, "item", r.Item,
			"post", r.Post, "all", r.All)
		if r.World == "" {
			return struct{}{}, a.server.Unpark(ctx, action, r.Post)
		}
		return struct{}{}, a.withWorld(ctx, r.World, func(ctx context.Context, w RunningWorld) error {
			refusal, err := w.Order(ctx, tick.AdminOrder{Action: action, Entity: uint64(r.Item)})
			if refusal != "" {
				return Refuse(http.StatusUnprocessableEntity, "%s", refusal)
			}
			return err
		})
	}
}
