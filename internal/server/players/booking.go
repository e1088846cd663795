package players

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

func noSuchWorld() *wire.Goodbye { return wire.NewGoodbye(wire.Denied, rules.NoSuchWorld) }

func full(who string, limit int) *wire.Goodbye {
	reason := fmt.Sprintf("the world is full: the most %s that it takes is %d", who, limit)
	return wire.NewGoodbye(wire.Full, reason)
}

// book reserves places for a party, and opens the world if need be. It returns why it cannot, or nil.
func (d *Directory) book(t *transfer, party []*seat, to tick.WorldID) *wire.Goodbye {
	spectators := party[0].spectator
	to, refusal := d.resolve(to, t, spectators)
	if refusal != nil {
		return refusal
	}
	t.wanted = to
	to, refusal = d.chooseCopy(t, len(party), spectators)
	if refusal != nil {
		return refusal
	}
	existing := d.Worlds.Accepting(to)
	run, refusal := d.Open(to)
	if refusal != nil {
		return refusal
	}
	run.Sought = t.secret == secretUnproven && (existing == nil || existing.Sought)

	t.seats = party
	t.to = d.occupancy[run]
	t.to.transfers = append(t.to.transfers, t)
	for _, s := range party {
		s.transfer = t
		d.Worlds.Reserve(run, spectators)
	}
	return nil
}

func (d *Directory) vacate(w *occupancy, s *seat) {
	d.Worlds.Vacate(w.Run, s.spectator, d.now())
}

// resolve turns what a game asked for into a world's full name, and sets the transfer's secret status.
func (d *Directory) resolve(to tick.WorldID, t *transfer, spectators bool) (tick.WorldID, *wire.Goodbye) {
	kind, err := d.game.Kind(to.Kind)
	to.Key = cmp.Or(to.Key, "0")
	if err := cmp.Or(err, rules.CheckKey(to.Key)); err != nil {
		return to, wire.NewGoodbye(wire.Denied, err.Error())
	}
	to.Kind = kind.Name
	if t.secret == secretUnproven {
		t.secret = secretKnown
	}
	// A secret world that has a claim on the party may be opened again from its save.
	mayReopen := t.entitled() && t.reason != forReturn
	switch {
	case !worlds.IsSecret(to) || mayReopen:
		return to, nil
	case to.Key == tick.InvitePrefix:
		return d.namePrivateWorld(kind, t)
	case t.secret == secretNew:
		return to, nil
	}
	return d.findSecret(to, t, spectators)
}

func (d *Directory) namePrivateWorld(kind *rules.Kind, t *transfer) (tick.WorldID, *wire.Goodbye) {
	if kind.Persistent {
		return tick.WorldID{}, wire.NewGoodbye(wire.Denied, "a Persistent world cannot be private")
	}
	if d.peers.HasPeers() { // The world may be placed on another node, which must not refuse its name.
		t.secret = secretNew
	}
	key := worlds.SecretKey(tick.InvitePrefix, d.driver.Secret())
	return tick.WorldID{Kind: kind.Name, Key: key}, nil
}

// findSecret looks for a match or a private world by its key alone. It never starts a new one.
func (d *Directory) findSecret(to tick.WorldID, t *transfer, spectators bool) (tick.WorldID, *wire.Goodbye) {
	run := d.Worlds.WithSecretKey(to.Key)
	runsHere := run != nil && run.Accepting()
	// Only a queue lets a player into a match, whatever key a client gives Route.
	gatecrashes := t.reason == forLogin && !spectators && strings.HasPrefix(to.Key, tick.MatchPrefix)
	if retained, found := d.Worlds.Retained(to.Key); found && !gatecrashes && !d.peers.HasPeers() {
		return retained, nil
	}
	if gatecrashes || !runsHere && !d.peers.HasPeers() {
		return to, noSuchWorld()
	}
	if !runsHere || run.Sought {
		t.secret = secretUnproven
	}
	if run != nil {
		to = run.ID
	}
	return to, nil
}

// chooseCopy returns the world that a transfer wants, or its first copy that has room for the party.
func (d *Directory) chooseCopy(t *transfer, size int, spectators bool) (tick.WorldID, *wire.Goodbye) {
	to := t.wanted
	kind, _ := d.game.Kind(to.Kind)
	limit, who := kind.MaxPlayers, "players"
	if spectators {
		limit, who = kind.MaxSpectators, "spectators"
	}
	unchecked := t.entitled() || t.secret == secretUnproven || limit == 0 && !spectators
	hasRoom := func(id tick.WorldID) bool {
		taken := 0
		if run := d.Worlds.Accepting(id); run != nil {
			taken = run.Taken(spectators)
		}
		return unchecked || taken+size <= limit
	}
	mayCopy := kind.Copies && !spectators && !worlds.IsSecret(to) && size <= limit

	t.copy = 1
	for t.copy < t.firstCopy || !hasRoom(to) {
		if !mayCopy {
			return to, full(who, limit)
		}
		t.copy++
		to.Key = rules.CopyKey(t.wanted.Key, t.copy)
	}
	return to, nil
}

// CheckRoom returns why a world that runs here has no room for a party, or "". It reserves nothing.
func (d *Directory) CheckRoom(to tick.WorldID, size int) string {
	run := cmp.Or(d.Worlds.WithSecretKey(to.Key), d.Worlds.Latest(to))
	if run == nil || !run.Accepting() {
		return ""
	}
	if limit := run.Kind.MaxPlayers; limit > 0 && run.Taken(false)+size > limit {
		return full("players", limit).Reason
	}
	return ""
}
