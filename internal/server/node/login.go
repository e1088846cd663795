package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/players"
)

// login runs on a goroutine of its own: no tick waits for it, and it waits for no tick.
func (n *Node) login(c *connection, hello *wire.Hello) {
	var banned *wire.Goodbye
	refusal := n.identify(c, hello, func(who auth.Identity) {
		banned = n.unlessBanned(c.life, who, func() { n.giveSeat(c, who, hello) })
	})
	refusal = cmp.Or(refusal, banned)
	if refusal == nil {
		return
	}
	if n.life.Err() != nil {
		refusal = players.ShuttingDown()
	} else if refusal.Code != wire.Moved {
		n.countRefusal(refusal.Code, refusal.Reason)
	}
	c.drop(refusal, false)
}

func (n *Node) giveSeat(c *connection, who auth.Identity, hello *wire.Hello) {
	identity := players.Identity{Player: who.Player, Account: who.Account, Token: who.Token, New: who.New}
	if n.cluster == nil {
		n.locked(func() { n.directory.Login(c.link, identity, hello) })
		return
	}
	n.cluster.seatOrSendOn(c, who.Player, func() {
		identity.Nodes = n.cluster.addresses()
		n.directory.Login(c.link, identity, hello)
	})
}

func (n *Node) identify(c *connection, hello *wire.Hello, seated func(auth.Identity)) *wire.Goodbye {
	n.mu.Lock()
	err := n.limits.Login(c.from, time.Now())
	n.mu.Unlock()
	if errors.Is(err, auth.ErrAddressLimit) {
		n.logAddressLimit("login", c.from, "--logins-per-address", n.limits.LoginsPerAddress)
	}
	if err != nil {
		return wire.NewGoodbye(wire.Busy, err.Error())
	}
	ctx, cancel := context.WithTimeout(c.life, players.PatienceTime)
	defer cancel()
	err = n.authority.Admit(ctx, hello.Token, hello.GuestToken, seated)
	if err == nil {
		return nil
	}
	code := wire.BadToken
	if refusal, ok := errors.AsType[*auth.Refusal](err); ok {
		if elsewhere, ok := errors.AsType[notHere](refusal.Cause); ok {
			return elsewhere.goodbye
		}
		if refusal.Retry {
			code = wire.Busy
		}
		if refusal.Cause != nil && c.life.Err() == nil {
			n.log.Limited(slog.LevelError, "a login could not be checked", "", "error", refusal.Cause)
		}
	}
	return wire.NewGoodbye(code, err.Error())
}
