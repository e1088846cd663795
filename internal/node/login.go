package node

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/auth"
	"github.com/orrery/orrery/internal/seat"
	"github.com/orrery/orrery/internal/wire"
)

// login runs on a goroutine of its own: no tick waits for it, and it waits for no tick.
func (n *Node) login(c *connection, hello *wire.Hello) {
	who, refusal := n.identify(c, hello)
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.life.Err() != nil:
		n.directory.Drop(c.link, seat.ShuttingDown(), false)
	case refusal != nil:
		n.countRefusal(refusal.Code, refusal.Reason)
		n.directory.Drop(c.link, refusal, false)
	default:
		n.directory.Login(c.link, seat.Identity{Player: who.Player, Token: who.Token, New: who.New}, hello)
	}
}

func (n *Node) identify(c *connection, hello *wire.Hello) (auth.Identity, *wire.Goodbye) {
	n.mu.Lock()
	err := n.limits.Login(c.from, time.Now())
	n.mu.Unlock()
	if err != nil {
		return auth.Identity{}, wire.NewGoodbye(wire.Busy, err.Error())
	}
	ctx, cancel := context.WithTimeout(c.life, seat.PatienceTime)
	defer cancel()
	who, err := n.authority.Identify(ctx, hello.Token, hello.GuestToken)
	if err == nil {
		return who, nil
	}
	code := wire.BadToken
	if refusal, ok := errors.AsType[*auth.Refusal](err); ok {
		if refusal.Retry {
			code = wire.Busy
		}
		if refusal.Cause != nil && c.life.Err() == nil {
			n.log.Limited(slog.LevelError, "a login could not be checked", "", "error", refusal.Cause)
		}
	}
	return who, wire.NewGoodbye(code, err.Error())
}
