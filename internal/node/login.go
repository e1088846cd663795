package node

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

// stepTime is how long each step of a login may take: Route, the claim, loading the character, and opening the world.
const stepTime = 10 * time.Second

// visit is a client on its way into a world.
type visit struct {
	client     *connection
	login      sim.Login
	kind       *world.Kind
	key        string
	newcomer   bool // the player was made up just now, so there is nothing to load
	rolledBack bool
}

// login runs on a goroutine of its own: no tick waits for it, and it waits for no tick.
func (n *Node) login(c *connection, hello *wire.Hello) {
	welcome := &wire.Welcome{Protocol: wire.Version, Game: n.config.Rules.Name, Token: hello.Token, Schema: &n.config.Rules.Manifest}
	var err error
	if hello.Token == "" {
		welcome.Player, welcome.Token, err = n.guests.New()
	} else {
		welcome.Player, err = n.guests.Check(hello.Token)
	}
	if err != nil {
		n.countRefusal(wire.BadToken, err.Error())
		c.dismiss(wire.NewGoodbye(wire.BadToken, err.Error()))
		return
	}
	v := visit{client: c, login: sim.Login{Player: sim.PlayerID(welcome.Player), Params: hello.Params}, newcomer: hello.Token == ""}
	if !n.routeInTime(&v) {
		return
	}
	c.socket.Send(wire.Marshal(welcome))

	ctx, cancel := context.WithTimeout(c.life, stepTime)
	defer cancel()
	held, err := n.claim(ctx, welcome.Player, c, wire.NewGoodbye(wire.Replaced, "this player has logged in somewhere else"))
	if err != nil {
		n.turnAway(c, wire.NewGoodbye(wire.Busy, "the player's character is still being saved"))
		return
	}
	n.enter(v, held)
}

// enter loads a claimed character and asks the world to take it. The claim passes to the room, or is released.
func (n *Node) enter(v visit, held *claim) {
	c := v.client
	ctx, cancel := context.WithTimeout(c.life, stepTime)
	defer cancel()
	join := tick.Join{Player: string(v.login.Player), Params: v.login.Params}
	var err error
	if !v.newcomer {
		join.Character, err = n.archive.Character(ctx, join.Player)
	}
	refusal := wire.NewGoodbye(wire.Crashed, "the player's character could not be loaded; the server's log says why")
	if err != nil && c.life.Err() == nil {
		n.log.Limited(slog.LevelError, "a character could not be loaded", "", "player", join.Player, "error", err)
	}

	c.mu.Lock()
	if err == nil && !c.ended {
		c.mailbox, refusal = n.seat(v, held, join)
	}
	c.mu.Unlock()
	if refusal != nil {
		n.release(held)
		n.turnAway(c, refusal)
	}
}

// turnAway gives the shutdown as the reason, if there is one.
func (n *Node) turnAway(c *connection, why *wire.Goodbye) {
	if n.life.Err() != nil {
		why = shuttingDown()
	}
	c.dismiss(why)
}

func (n *Node) routeInTime(v *visit) bool {
	ctx, cancel := context.WithTimeout(v.client.life, stepTime)
	defer cancel()
	giveUp := func() {
		n.turnAway(v.client, wire.NewGoodbye(wire.Busy, fmt.Sprintf("no world was found within %v", stepTime)))
	}
	late := context.AfterFunc(ctx, giveUp) // whether or not Route heeds its context
	refusal := n.route(ctx, v)
	if late(); ctx.Err() != nil { // a Route that does heed it can return before giveUp has been started
		giveUp()
		return false
	}
	if refusal != nil {
		v.client.dismiss(refusal)
	}
	return refusal == nil
}

// route asks the game where a player goes.
func (n *Node) route(ctx context.Context, v *visit) (refusal *wire.Goodbye) {
	defer func() {
		if cause := recover(); cause != nil {
			n.log.Limited(slog.LevelError, "Route panicked", "", "panic", cause, "stack", string(debug.Stack()))
			refusal = wire.NewGoodbye(wire.Crashed, "the server could not find a world for this player")
		}
	}()
	var id sim.WorldID
	var err error
	if n.config.Route != nil {
		if id, err = n.config.Route(ctx, v.login); err != nil {
			return wire.NewGoodbye(wire.Denied, err.Error())
		}
	}
	v.key = cmp.Or(id.Key, "0")
	if v.kind, err = n.config.Rules.Kind(id.Kind); err == nil {
		err = world.CheckKey(v.key)
	}
	if err != nil {
		n.log.Limited(slog.LevelError, "Route gave a world that cannot be", "", "error", err)
		return wire.NewGoodbye(wire.Denied, err.Error())
	}
	return nil
}
