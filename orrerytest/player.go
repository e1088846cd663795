package orrerytest

import (
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/sim"
)

// Player is a client of a game under test.
type Player struct {
	game       *Game
	id         sim.PlayerID
	account    sim.PlayerID
	replica    *replica.Replica
	connection *connection // It is nil while they are not connected.
	path       *lossyPath  // It is nil without datagrams.
	pending    map[uint64]*Result
	messages   []replica.ReliableMessage
	received   int
	lag        time.Duration
	stalled    bool
	gone       error // Why they are not connected.
	finished   bool  // A real client would not connect again.
}

// Result is the answer to a command, once there is one.
type Result struct {
	// Done says that the command has been answered.
	Done bool
	// Err is why it was refused, or nil.
	Err error
}

// Message is a message that a player received.
type Message[T any] struct {
	// From is the entity that it was sent near, or 0.
	From  sim.Entity
	Value T
}

// Join brings in a player with the given id, which as a rule takes one tick. One who has been here before has their
// character as they left it, and one who is still here has their seat taken over. The test fails if they are refused.
func (g *Game) Join(id sim.PlayerID) *Player {
	g.t.Helper()
	p, err := g.TryJoin(sim.Login{Player: id})
	if err != nil {
		g.t.Fatalf("%s could not join: %v", id, err)
	}
	return p
}

// TryJoin is [Game.Join] for a player who has params, is a spectator or may be refused. A refusal is a [*client.Error].
// A login's Account is a second id by which worlds find the player, as a linked account's is.
func (g *Game) TryJoin(login sim.Login) (*Player, error) {
	g.t.Helper()
	g.lastSession++
	hello := wire.Hello{Game: g.rules.Name, Params: login.Params, Spectator: login.Spectator, Session: g.lastSession}
	p := &Player{game: g, id: login.Player, replica: replica.New(&g.rules.Manifest, hello), pending: map[uint64]*Result{}}
	p.account = login.Account
	if err := p.Reconnect(); err != nil {
		return nil, err
	}
	return p, nil
}

// Reconnect connects the same client again, as a real one does by itself after [Player.Drop], [Game.Restart] or
// [Game.Crash], and runs ticks until it has a view. The error is why it has none.
func (p *Player) Reconnect() error {
	g := p.game
	g.t.Helper()
	if p.finished {
		return p.gone
	}
	if g.server == nil {
		return &client.Error{Code: string(wire.Closed), Reason: "the server is not running", Retry: true}
	}
	c := g.connect(p)
	for end := g.now().Add(2 * players.LoginTimeout); p.gone == nil && !c.hadFrame; g.Step(1) {
		if g.now().After(end) {
			return fmt.Errorf("%s has been shown no world for %v", p.id, 2*players.LoginTimeout)
		}
	}
	return p.gone
}

// World returns the world that has the player, whatever their client knows, or nil if none has.
func (p *Player) World() *sim.World {
	for _, w := range p.game.Worlds() {
		if w.PlayerEntity(p.id) != 0 {
			return w
		}
	}
	return nil
}

// Entity returns the player's entity, in the world of their view.
func (p *Player) Entity() sim.Entity { return p.View().Self() }

// View returns what the player sees, as decoded from the updates that they were sent.
func (p *Player) View() *client.View { return (*client.View)(p.replica.View()) }

// Input sets one of the player's inputs, from the next tick on. The test fails if it is out of range.
func (p *Player) Input(value any) {
	p.game.t.Helper()
	p.game.must(p.replica.Input(value))
	p.sendDue()
}

// Command sends a command and runs ticks until it is answered, which is one as a rule, or the connection ends.
func (p *Player) Command(value any) error {
	p.game.t.Helper()
	result := p.Send(value)
	for !result.Done {
		if p.gone != nil {
			return p.gone
		}
		p.game.Step(1)
	}
	return result.Err
}

// Send sends a command and runs no tick, so that several can arrive in the same one. That of a player who has
// dropped goes when they reconnect.
func (p *Player) Send(value any) *Result {
	if p.finished {
		return &Result{Done: true, Err: p.gone}
	}
	if w := p.World(); w != nil {
		rate := time.Duration(w.TickRate())
		p.replica.RenderDelay = max(0, p.lag-(time.Second+rate-1)/rate) // Their view is a tick old already.
	}
	number, err := p.replica.Command(value)
	if err != nil {
		return &Result{Done: true, Err: err}
	}
	result := &Result{}
	p.pending[number] = result
	p.sendDue()
	return result
}

func (p *Player) sendDue() {
	for _, message := range p.replica.Due() {
		p.send(message)
	}
}

func (p *Player) send(message []byte) {
	if p.connection != nil {
		p.connection.send(message)
		p.game.settle()
	}
}

// Messages returns the messages of type T that a player has received since the last call for that type.
func Messages[T any](p *Player) []Message[T] {
	var messages []Message[T]
	for _, reliable := range extract[T](&p.messages, func(n replica.ReliableMessage) any { return n.Value }) {
		messages = append(messages, Message[T]{sim.Entity(reliable.From), reliable.Value.(T)})
	}
	return messages
}

// Bytes counts the bytes of the updates that the player has been sent.
func (p *Player) Bytes() int { return p.received }

// SetLag has the player's later commands say that they saw the world that long before the tick that handles them,
// which [sim.World.Lag] then reports. The least, and the default, is one tick. It delays nothing.
func (p *Player) SetLag(lag time.Duration) { p.lag = lag }

// SetStalled cuts or mends the player's network. While stalled they get no updates and the server hears no
// heartbeat, so their inputs go neutral after a second, and in the end their connection is ended.
func (p *Player) SetStalled(stalled bool) {
	p.stalled = stalled
	p.game.settle()
}

// Leave gives up the player's seat, with no grace. The world learns of it in the next tick, or the one after if the
// player has sent something since the last.
func (p *Player) Leave() {
	p.send(p.replica.Leave())
	p.end(errors.New("the player has left"), true)
}

// Drop breaks the player's connection, which starts their grace period. What a stalled player had not read is lost with it.
func (p *Player) Drop() {
	if p.connection != nil {
		p.connection.cut(errors.New("the connection has dropped"), false)
		p.game.settle()
	}
}

// Err returns why the player is not connected, or nil. If the server ended it, it is a [*client.Error].
func (p *Player) Err() error { return p.gone }

func (p *Player) end(why error, finished bool) {
	p.replica.Disconnect()
	p.connection = nil
	p.gone = why
	p.finished = finished
	if finished {
		for command := range p.pending {
			p.answer(command, why)
		}
	}
}

func (p *Player) take(reliable replica.ReliableMessage) {
	switch {
	case reliable.Value != nil:
		p.messages = append(p.messages, reliable)
	case reliable.Code != "":
		p.answer(reliable.Command, &client.Error{Code: string(reliable.Code), Reason: reliable.Reason})
	default:
		p.answer(reliable.Command, nil)
	}
}

func (p *Player) answer(command uint64, err error) {
	if result := p.pending[command]; result != nil {
		*result = Result{Done: true, Err: err}
		delete(p.pending, command)
	}
}
