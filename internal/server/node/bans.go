package node

import (
	"context"
	"log/slog"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

// unlessBanned calls login, or says why not. A ban that is stored just after the look for it is followed by a kick,
// which misses a player who is not yet seated. So if there has been any kick meanwhile, it looks again.
func (n *Node) unlessBanned(life context.Context, who auth.Identity, login func()) *wire.Goodbye {
	if who.New {
		login()
		return nil
	}
	kicks := n.kicks.Load()
	if refusal := n.lookForBan(life, who); refusal != nil {
		return refusal
	}
	login()
	if kicks == n.kicks.Load() {
		return nil
	}
	refusal := n.lookForBan(n.life, who)
	if refusal != nil && refusal.Code == wire.Denied {
		n.kick(who.Player, refusal.Reason)
	}
	return refusal
}

func (n *Node) lookForBan(life context.Context, who auth.Identity) *wire.Goodbye {
	ctx, cancel := context.WithTimeout(life, players.PatienceTime)
	defer cancel()
	ids := []string{who.Player}
	if who.Account != "" {
		ids = append(ids, who.Account)
	}
	switch ban, err := store.LongestBan(ctx, n.config.Store, ids); {
	case err != nil:
		if life.Err() == nil {
			n.log.Limited(slog.LevelError, "a login could not be checked", "", "error", err)
		}
		return wire.NewGoodbye(wire.Busy, "the login could not be checked; try again")
	case ban.Holds(n.date().UnixMilli()):
		return wire.NewGoodbye(wire.Denied, console.BanText(ban))
	}
	return nil
}
