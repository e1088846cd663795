package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/netip"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

func (n *Node) newAuthenticator(ctx context.Context) (_ *auth.Authenticator, err error) {
	config := n.config.Accounts
	config.Key, err = n.Store.Key(ctx, auth.NewKey())
	if err != nil {
		return nil, err
	}
	config.Game = n.Game.Name
	config.Store = n.Store
	config.Now = n.Date
	config.Playing = func(player string) bool {
		playing, err := n.Playing(n.Serving, player)
		return playing || err != nil // When in doubt, it is safer to say yes.
	}
	config.LockAccount = func(ctx context.Context, account string) (func(), error) {
		release, elsewhere := n.Cluster.LockAccount(ctx, account)
		if elsewhere != nil {
			return nil, notHere{elsewhere}
		}
		return release, nil
	}
	return auth.New(config)
}

// notHere is why a login goes no further on this node.
type notHere struct{ goodbye *wire.Goodbye }

func (e notHere) Error() string { return e.goodbye.Reason }

// login follows a hello. It runs on a goroutine of its own, so no tick waits for it.
func (n *Node) login(c *connection, hello *wire.Hello) {
	var refusal *wire.Goodbye
	n.Outage.Outlast(c.ctx, func() (failed bool) {
		var seated bool
		seated, refusal = n.tryLogin(c, hello)
		return !seated && refusal != nil && refusal.Code == wire.Busy
	})
	switch {
	case refusal == nil:
		return
	case n.ShuttingDown():
		refusal = worlds.ShuttingDown()
	case refusal.Code != wire.Moved:
		n.countRefusal(refusal.Code, refusal.Reason)
	}
	n.dropNow(c, refusal)
}

// tryLogin gives a client its seat, or returns why not. A client that was seated may be refused too,
// if it was banned at that very moment.
func (n *Node) tryLogin(c *connection, hello *wire.Hello) (seated bool, refusal *wire.Goodbye) {
	var banned, elsewhere *wire.Goodbye
	refusal = n.authenticate(c, hello, func(who auth.Identity) {
		banned = n.unlessBanned(c.ctx, who, func() {
			elsewhere = n.giveSeat(c, who, hello)
			seated = elsewhere == nil
		})
	})
	return seated, cmp.Or(refusal, elsewhere, banned)
}

// limitGuestChecks returns an error if an address may not have its guests' tokens checked now.
func (n *Node) limitGuestChecks(from netip.Addr, tokens int) error {
	err := n.connections.countGuestChecks(from, tokens)
	if errors.Is(err, auth.ErrAddressLimit) {
		limit := n.connections.limiter.LoginsPerAddress
		n.logAddressLimit("guest look-up", from, "--logins-per-address", limit)
	}
	return err
}

// authenticate finds out who a client is and calls admit, or else returns why not.
func (n *Node) authenticate(c *connection, hello *wire.Hello, admit func(auth.Identity)) *wire.Goodbye {
	if err := n.connections.countLogin(c.from); err != nil {
		if errors.Is(err, auth.ErrAddressLimit) {
			n.logAddressLimit("login", c.from, "--logins-per-address", n.connections.limiter.LoginsPerAddress)
		}
		return wire.NewGoodbye(wire.Busy, err.Error())
	}
	ctx, cancel := context.WithTimeout(c.ctx, players.LoginTimeout)
	defer cancel()
	err := n.authenticator.Admit(ctx, hello.Token, hello.GuestToken, admit)
	if err == nil {
		return nil
	}
	refusal, isRefusal := errors.AsType[*auth.Refusal](err)
	if !isRefusal {
		return wire.NewGoodbye(wire.BadToken, err.Error())
	}
	if elsewhere, ok := errors.AsType[notHere](refusal.Cause); ok {
		return elsewhere.goodbye
	}
	if refusal.Cause != nil && c.ctx.Err() == nil {
		n.Log.Limited(slog.LevelError, "a login could not be checked", "", "error", refusal.Cause)
	}
	if refusal.Retry {
		return wire.NewGoodbye(wire.Busy, err.Error())
	}
	return wire.NewGoodbye(wire.BadToken, err.Error())
}

// giveSeat logs a client in, or returns the goodbye that sends it to the node with its player's seat.
func (n *Node) giveSeat(c *connection, who auth.Identity, hello *wire.Hello) *wire.Goodbye {
	ctx, cancel := context.WithTimeout(c.ctx, players.LoginTimeout)
	defer cancel()
	identity := players.Identity{Player: who.Player, Account: who.Account, Token: who.Token, New: who.New}
	return n.Cluster.WithSeat(ctx, who.Player, func() {
		identity.Nodes = n.Cluster.NodeURLs()
		n.applyDrops()
		n.Directory.Login(c.conn, identity, hello)
	})
}

// unlessBanned calls seat, or returns why not. A ban that is stored just after the look for it is
// followed by a kick, which misses a player who is not yet seated. So if there has been any kick
// meanwhile, it looks again.
func (n *Node) unlessBanned(ctx context.Context, who auth.Identity, seat func()) *wire.Goodbye {
	if who.New {
		seat()
		return nil
	}
	kicksBefore := n.Kicks()
	if refusal := n.lookForBan(ctx, who); refusal != nil {
		return refusal
	}
	seat()
	if n.Kicks() == kicksBefore {
		return nil
	}
	refusal := n.lookForBan(n.Serving, who)
	if refusal != nil && refusal.Code == wire.Denied {
		n.Directory.Do(func() { n.KickHere(who.Player, refusal.Reason) })
	}
	return refusal
}

func (n *Node) lookForBan(ctx context.Context, who auth.Identity) *wire.Goodbye {
	limited, cancel := context.WithTimeout(ctx, players.LoginTimeout)
	defer cancel()
	ids := []string{who.Player}
	if who.Account != "" {
		ids = append(ids, who.Account)
	}
	ban, err := store.LongestBan(limited, n.Store, ids)
	if err != nil {
		if ctx.Err() == nil {
			n.Log.Limited(slog.LevelError, "a login could not be checked", "", "error", err)
		}
		return wire.NewGoodbye(wire.Busy, "the login could not be checked; try again")
	}
	if ban.Holds(n.Date().UnixMilli()) {
		return wire.NewGoodbye(wire.Denied, console.BanText(ban))
	}
	return nil
}
