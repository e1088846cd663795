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
	maxText       = 500 // The most characters in a reason, an announcement or a player's id.
	maxBans       = 1000
	maxBanSeconds = 100 * 365 * 24 * 3600
)

type playersQuery struct {
	Filter string `json:"filter"`
	World  string `json:"world"`
}

// players lists the players that match a filter, by world and then by id.
func (a *calls) players(_ context.Context, q playersQuery) (listing[Player], error) {
	players := slices.DeleteFunc(a.server.Players(), func(p Player) bool {
		inOtherWorld := q.World != "" && p.World != q.World
		return inOtherWorld || !matches(q.Filter, p.ID, p.Account, p.World, p.Address)
	})
	slices.SortFunc(players, func(a, b Player) int {
		return cmp.Or(cmp.Compare(a.World, b.World), cmp.Compare(a.ID, b.ID))
	})
	return list(players), nil
}

// checkText validates a text that the operator typed. Its errors call the text what.
func checkText(what, text string, required bool) error {
	switch {
	case required && strings.TrimSpace(text) == "":
		return Refuse(http.StatusBadRequest, "the %s is empty", what)
	case utf8.RuneCountInString(text) > maxText:
		return Refuse(http.StatusBadRequest, "the %s is over the limit of %d characters", what, maxText)
	case strings.ContainsRune(text, 0):
		return Refuse(http.StatusBadRequest, "the %s has a NUL character", what)
	}
	return nil
}

type kickRequest struct {
	Player string `json:"player"`
	Reason string `json:"reason"`
}

func (k kickRequest) check() error {
	return cmp.Or(checkText("player", k.Player, true), checkText("reason", k.Reason, false))
}

type kickAnswer struct {
	Kicked bool `json:"kicked"`
}

// kick removes a player from the server.
func (a *calls) kick(ctx context.Context, k kickRequest) (kickAnswer, error) {
	if err := k.check(); err != nil {
		return kickAnswer{}, err
	}
	seated, err := a.server.Kick(ctx, k.Player, cmp.Or(k.Reason, "an operator has removed this player"))
	if err != nil {
		return kickAnswer{}, err
	}
	if !seated {
		return kickAnswer{}, Refuse(http.StatusNotFound, "the player %q is not here", k.Player)
	}
	a.audit("kicked a player", "player", k.Player, "reason", k.Reason)
	return kickAnswer{true}, nil
}

type banRequest struct {
	kickRequest
	Seconds int64 `json:"seconds"` // With 0, the ban never ends.
}

// ban stores a ban, and then kicks the player if they are here.
func (a *calls) ban(ctx context.Context, b banRequest) (kickAnswer, error) {
	if err := b.check(); err != nil {
		return kickAnswer{}, err
	}
	if b.Seconds < 0 || b.Seconds > maxBanSeconds {
		return kickAnswer{}, Refuse(http.StatusBadRequest,
			"a ban lasts up to 100 years; give 0 seconds for one that never ends")
	}
	ban := store.Ban{Player: b.Player, Reason: b.Reason, Since: a.server.Date().UnixMilli()}
	if b.Seconds > 0 {
		ban.Until = ban.Since + 1000*b.Seconds
	}
	// A cancelled write may still be applied, and a stored ban must be followed by the kick.
	ctx = context.WithoutCancel(ctx)
	if err := a.store.Ban(ctx, ban); err != nil {
		return kickAnswer{}, fmt.Errorf("the ban could not be stored: %w", err)
	}
	a.audit("banned a player", "player", b.Player, "reason", b.Reason, "seconds", b.Seconds)
	seated, err := a.server.Kick(ctx, b.Player, BanText(ban))
	return kickAnswer{seated}, cmp.Or(err, a.dropOtherBan(ctx, b.Player))
}

// dropOtherBan deletes any ban on a linked player's other id, so that a new ban takes the place of
// the old.
func (a *calls) dropOtherBan(ctx context.Context, banned string) error {
	ids, err := store.IDsOf(ctx, a.store, banned)
	if err != nil {
		return err
	}
	return store.UnbanAll(ctx, a.store,
		slices.DeleteFunc(ids, func(id string) bool { return id == banned }))
}

// banOn returns the longest ban on the player with an id, and all the ids of that player.
func (a *calls) banOn(ctx context.Context, id string) (store.Ban, []string, error) {
	ids, err := store.IDsOf(ctx, a.store, id)
	if err != nil {
		return store.Ban{}, nil, err
	}
	ban, err := store.LongestBan(ctx, a.store, ids)
	return ban, ids, err
}

// BanText returns the reason that a banned player is shown.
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

type unbanRequest struct {
	Player string `json:"player"`
}

// unban lifts the bans on all of a player's ids.
func (a *calls) unban(ctx context.Context, u unbanRequest) (none struct{}, _ error) {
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

type bansQuery struct {
	Filter string `json:"filter"`
}

// bans lists the most recent bans that are still in force. An older ban is found too if the filter
// is exactly one of its player's ids.
func (a *calls) bans(ctx context.Context, q bansQuery) (listing[banRow], error) {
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

type announceRequest struct {
	Text  string `json:"text"`
	World string `json:"world"`
}

type announceAnswer struct {
	Clients int `json:"clients"`
}

// announce shows a text to the clients in one world, or in all.
func (a *calls) announce(ctx context.Context, q announceRequest) (announceAnswer, error) {
	if err := checkText("text", q.Text, true); err != nil {
		return announceAnswer{}, err
	}
	to := tick.ParseWorldID(q.World)
	if q.World != "" && a.server.World(to) == nil {
		return announceAnswer{}, notRunning(q.World)
	}
	clients, err := a.server.Announce(ctx, to, q.Text)
	if err == nil || clients > 0 { // A node that does not answer does not stop the others.
		a.audit("made an announcement", "world", q.World, "text", q.Text, "clients", clients)
	}
	return announceAnswer{clients}, err
}
