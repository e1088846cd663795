package orrerytest

import (
	"context"
	"errors"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/gate"
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/replica"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/sim"
)

// Player is a client of a game under test.
type Player struct {
	game     *Game
	id       sim.PlayerID
	seat     tick.Seat
	replica  *replica.Replica
	gate     *gate.Gate
	mailbox  *host.Mailbox
	pending  map[uint64]*Result
	messages []replica.Notice
	received int
	stalled  bool
	left     bool // the world has let go of them
	gone     error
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

// Join brings in a player with the given id, which takes one tick. One who has been here before has their
// character as they left it. The test fails if they are refused.
func (g *Game) Join(id sim.PlayerID) *Player {
	g.t.Helper()
	p, err := g.TryJoin(sim.Login{Player: id})
	if err != nil {
		g.t.Fatalf("%s could not join: %v", id, err)
	}
	return p
}

// TryJoin is [Game.Join] for a player who has params, or may be refused. The error is a [*client.Error].
func (g *Game) TryJoin(login sim.Login) (*Player, error) {
	g.t.Helper()
	for _, earlier := range g.players { // a character is free once its leaving is saved
		for earlier.id == login.Player && earlier.gone != nil && !earlier.left && !g.closed {
			g.Step(1)
		}
	}
	character, err := g.archive.Character(context.Background(), string(login.Player))
	if g.must(err); g.closed {
		return nil, &client.Error{Code: string(wire.Closed), Reason: "the world has closed"}
	}
	name, manifest := g.rules.Name, &g.rules.Manifest
	p := &Player{game: g, id: login.Player, seat: tick.Seat(len(g.players) + 1), replica: replica.New(name, manifest), gate: gate.New(name, manifest, g.now()), pending: map[uint64]*Result{}}
	if p.send(p.replica.Hello(login.Params)); p.gone != nil {
		return nil, p.gone
	}
	p.receive(wire.Marshal(&wire.Welcome{Protocol: wire.Version, Game: name, Player: string(login.Player), Schema: manifest}))
	g.players = append(g.players, p)
	p.mailbox = g.inbox.Join(tick.Join{Seat: p.seat, Player: string(login.Player), Params: login.Params, Character: character})
	if g.Step(1); p.gone != nil {
		return nil, p.gone
	}
	return p, nil
}

// Entity returns the player's entity.
func (p *Player) Entity() sim.Entity { return p.View().Self() }

// View returns what the player sees, as decoded from the updates that they were sent.
func (p *Player) View() *client.View { return (*client.View)(p.replica.View()) }

// Input sets one of the player's inputs, from the next tick on. The test fails if it is out of range.
func (p *Player) Input(value any) {
	p.game.t.Helper()
	message, err := p.replica.Input(value)
	if err != nil {
		p.game.t.Fatal(err)
	}
	p.send(message)
}

// Command sends a command and runs ticks until it is answered, which is one as a rule.
func (p *Player) Command(value any) error {
	p.game.t.Helper()
	result := p.Send(value)
	for !result.Done {
		p.game.Step(1)
	}
	return result.Err
}

// Send sends a command and runs no tick, so that several can arrive in the same one.
func (p *Player) Send(value any) *Result {
	message, number, err := p.replica.Command(value)
	if err != nil || p.gone != nil {
		return &Result{Done: true, Err: errors.Join(err, p.gone)}
	}
	result := &Result{}
	p.pending[number] = result
	p.send(message)
	return result
}

// Messages returns the messages of type T that a player has received since the last call for that type.
func Messages[T any](p *Player) []Message[T] {
	var messages []Message[T]
	for _, notice := range extract[T](&p.messages, func(n replica.Notice) any { return n.Value }) {
		messages = append(messages, Message[T]{sim.Entity(notice.From), notice.Value.(T)})
	}
	return messages
}

// Bytes counts the bytes of the updates that the player has been sent.
func (p *Player) Bytes() int { return p.received }

// SetStalled cuts or mends the player's network. While stalled they get no updates and the server hears no
// heartbeat, so their inputs go neutral after a second, and they are dropped after twenty.
func (p *Player) SetStalled(stalled bool) { p.stalled = stalled }

// Leave closes the player's connection. The world learns of it in the next tick, or the one after if the player has
// sent something since the last.
func (p *Player) Leave() { p.end(errors.New("the player has left"), tick.Quit) }

// Err returns why the player is no longer connected, or nil. If the server ended it, it is a [*client.Error].
func (p *Player) Err() error { return p.gone }
