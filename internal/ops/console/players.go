package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	maxText       = 500 // characters of a reason, an announcement or a player's id
	maxBans       = 1000
	maxBanSeconds = 100 * 365 * 24 * 3600
)

type playersQuery struct {
	Filter string `json:"filter"`
	World  string `json:"world"`
}

func (a *calls) players(_ context.Context, q playersQuery) (listing[Player], error) {
	players := slices.DeleteFunc(a.server.Players(), func(p Player) bool {
		return q.World != "" && p.World != q.World || !matches(q.Filter, p.ID, p.Account, p.World, p.Address)
	})
	slices.SortFunc(players, func(a, b Player) int { return cmp.Or(cmp.Compare(a.World, b.World), cmp.Compare(a.ID, b.ID)) })
	return list(players), nil
}

func checkText(what, text string, needed bool) error {
	switch {
	case needed && strings.TrimSpace(text) == "":
		return Refuse(http.StatusBadRequest, "the %s is empty", what)
	case utf8.RuneCountInString(text) > maxText:
		return Refuse(http.StatusBadRequest, "the %s is over the limit of %d characters", what, maxText)
	case strings.ContainsRune(text, 0):
		return Refuse(http.StatusBadRequest, "the %s has a NUL character", what)
	}
	return nil
}

type kick struct {
	Player string `json:"player"`
	Reason string `json:"reason"`
}

func (k kick) check() error {
	return cmp.Or(checkText("player", k.Player, true), checkText("reason", k.Reason, false))
}

type kicked struct {
	Kicked bool `json:"kicked"`
}

func (a *calls) kick(ctx context.Context, k kick) (kicked, error) {
	if err := k.check(); err != nil {
		return kicked{}, err
	}
	seated, err := a.server.Kick(ctx, k.Player, cmp.Or(k.Reason, "an operator has removed this player"))
	if err != nil {
		return kicked{}, err
	} else if !seated {
		return kicked{}, Refuse(http.StatusNotFound, "the player %q is not here", k.Player)
	}
	a.audit("kicked a player", "player", k.Player, "reason", k.Reason)
	return kicked{true}, nil
}

type banOrder struct {
	kick
	Seconds int64 `json:"seconds"` // 0 is for good
}

func (a *calls) ban(ctx context.Context, b banOrder) (kicked, error) {
	if err := b.check(); err != nil {
		return kicked{}, err
	}
	if b.Seconds < 0 || b.Seconds > maxBanSeconds {
		return kicked{}, Refuse(http.StatusBadRequest, "a ban lasts up to 100 years; give 0 seconds for one that never ends")
	}
	ban := store.Ban{Player: b.Player, Reason: b.Reason, Since: a.server.Date().UnixMilli()}
	if b.Seconds > 0 {
		ban.Until = ban.Since + 1000*b.Seconds
	}
	ctx = context.WithoutCancel(ctx) // a write that is given up may yet be applied, and must be followed by the kick
	if err := a.store.Ban(ctx, ban); err != nil {
		return kicked{}, fmt.Errorf("the ban could not be stored: %w", err)
	}
	a.audit("banned a player", "player", b.Player, "reason", b.Reason, "seconds", b.Seconds)
	seated, err := a.server.Kick(ctx, b.Player, BanText(ban))
	return kicked{seated}, cmp.Or(err, a.dropOtherBan(ctx, b.Player))
}

// dropOtherBan deletes any ban on a linked player's other id, so that a new ban takes the place of the old.
func (a *calls) dropOtherBan(ctx context.Context, banned string) error {
	ids, err := store.IDsOf(ctx, a.store, banned)
	if err != nil {
		return err
	}
	return store.UnbanAll(ctx, a.store, slices.DeleteFunc(ids, func(id string) bool { return id == banned }))
}

// banOn returns the ban on whoever has an id, and all their ids.
func (a *calls) banOn(ctx context.Context, id string) (store.Ban, []string, error) {
	ids, err := store.IDsOf(ctx, a.store, id)
	if err != nil {
		return store.Ban{}, nil, err
	}
	ban, err := store.LongestBan(ctx, a.store, ids)
	return ban, ids, err
}

// BanText is what a banned player is told.
func BanText(ban store.Ban) string {
	text := "this player is banned"
	if ban.Until != 0 {
		text += " until " + time.UnixMilli(ban.Until).UTC().Format("2006-01-02 15:04 MST")
	}
	if ban.Reason != "" {
		text += ": " + ban.Reason
	}
	return text
}

func (a *calls) unban(ctx context.Context, u struct {
	Player string `json:"player"`
}) (none struct{}, _ error) {
	if err := checkText("player", u.Player, true); err != nil {
		return none, err
	}
	ban, ids, err := a.banOn(ctx, u.Player)
	if err != nil || ban.Player == "" {
		return none, cmp.Or(err, Refuse(http.StatusNotFound, "the player %q is not banned", u.Player))
	}
	err = store.UnbanAll(ctx, a.store, ids)
	if err == nil {
		a.audit("lifted a ban", "player", u.Player)
	}
	return none, err
}

type banRow struct {
	Player string `json:"player"`
	Reason string `json:"reason"`
	Since  int64  `json:"since"`
	Until  int64  `json:"until"`
}

// bans lists the latest that hold. One that is older is still found by either of its player's whole ids.
func (a *calls) bans(ctx context.Context, q struct {
	Filter string `json:"filter"`
}) (listing[banRow], error) {
	if err := checkText("filter", q.Filter, false); err != nil {
		return listing[banRow]{}, err
	}
	bans, err := a.store.Bans(ctx, maxBans)
	exact, _, exactErr := a.banOn(ctx, q.Filter)
	if !slices.Contains(bans, exact) {
		bans = append(bans, exact)
	}
	var rows []banRow
	for _, ban := range bans {
		wanted := ban == exact || matches(q.Filter, ban.Player, ban.Reason)
		if wanted && ban.Holds(a.server.Date().UnixMilli()) {
			rows = append(rows, banRow(ban))
		}
	}
	return list(rows), cmp.Or(err, exactErr)
}

type announcement struct {
	Text  string `json:"text"`
	World string `json:"world"`
}

type announced struct {
	Clients int `json:"clients"`
}

func (a *calls) announce(ctx context.Context, q announcement) (announced, error) {
	if err := checkText("text", q.Text, true); err != nil {
		return announced{}, err
	}
	to := tick.ParseWorldID(q.World)
	if q.World != "" && a.server.World(to) == nil {
		return announced{}, notRunning(q.World)
	}
	clients, err := a.server.Announce(ctx, to, q.Text)
	if err == nil || clients > 0 { // a node that does not answer stops no other
		a.audit("made an announcement", "world", q.World, "text", q.Text, "clients", clients)
	}
	return announced{clients}, err
}
