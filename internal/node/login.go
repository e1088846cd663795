package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

const (
	routeTime   = 10 * time.Second
	maxWorldKey = 128 // bytes
)

// login runs on a goroutine of its own, since Route may be slow.
func (n *Node) login(c *connection, hello *wire.Hello) {
	login := sim.Login{Player: sim.PlayerID("guest:" + rand.Text()), Params: hello.Params}
	ctx, cancel := context.WithTimeout(n.life, routeTime)
	defer cancel()
	giveUp := func() {
		if n.life.Err() == nil {
			c.dismiss(wire.NewGoodbye(wire.Busy, fmt.Sprintf("no world was found within %v", routeTime)))
		}
	}
	late := context.AfterFunc(ctx, giveUp) // whether or not Route heeds its context
	kind, key, refusal := n.route(ctx, login)
	if late(); ctx.Err() != nil { // a Route that does heed it can return before giveUp has been started
		giveUp()
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if refusal == nil && !c.ended {
		rules := n.config.Rules
		c.socket.Send(wire.Marshal(&wire.Welcome{Protocol: wire.Version, Game: rules.Name, Player: string(login.Player), Schema: &rules.Manifest}))
		c.mailbox, refusal = n.seat(c, kind, key, tick.Join{Player: string(login.Player), Params: login.Params})
	}
	if refusal != nil {
		c.sayGoodbye(refusal)
	}
}

// route asks the game where a player goes.
func (n *Node) route(ctx context.Context, login sim.Login) (kind *world.Kind, key string, refusal *wire.Goodbye) {
	defer func() {
		if cause := recover(); cause != nil {
			n.log.Limited(slog.LevelError, "Route panicked", "", "panic", cause, "stack", string(debug.Stack()))
			refusal = wire.NewGoodbye(wire.Crashed, "the server could not find a world for this player")
		}
	}()
	var id sim.WorldID
	var err error
	if n.config.Route != nil {
		if id, err = n.config.Route(ctx, login); err != nil {
			return nil, "", wire.NewGoodbye(wire.Denied, err.Error())
		}
	}
	if kind, err = n.config.Rules.Kind(id.Kind); err == nil && (len(id.Key) > maxWorldKey || !utf8.ValidString(id.Key)) {
		err = fmt.Errorf("a world's key is up to %d bytes of UTF-8", maxWorldKey)
	}
	if err != nil {
		n.log.Limited(slog.LevelError, "Route gave a world that cannot be", "", "error", err)
		return nil, "", wire.NewGoodbye(wire.Denied, err.Error())
	}
	return kind, cmp.Or(id.Key, "0"), nil
}
