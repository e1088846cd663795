// Package replica is the Go client without its socket: the server's messages go in, and a view, the game's messages
// and the client's own messages come out.
package replica

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/schema"
	"github.com/orrery/orrery/internal/wire"
)

// Replica is the state of one connection. It is not safe for use by two goroutines.
type Replica struct {
	game    string
	local   *schema.Manifest
	player  string
	token   string
	types   *catalogue // nil until the welcome
	world   wire.Enter
	view    wire.View
	updates uint64

	lastInput, lastCommand uint64
}

// Outcome is what came of a server's message.
type Outcome struct {
	Entered bool // the commands that have no answer yet will get none
	Updated bool
	Notices []Notice
	Refused *wire.Refused
	Goodbye *wire.Goodbye
}

// Notice is one of the game's messages, or a command's result if Value is nil.
type Notice struct {
	From    uint64
	Value   any
	Command uint64
	Error   string
}

// New makes the replica of a client that was built with the given types.
func New(game string, local *schema.Manifest) *Replica { return &Replica{game: game, local: local} }

// Player returns the id that the server gave.
func (r *Replica) Player() string { return r.player }

// Token returns the token that the server gave.
func (r *Replica) Token() string { return r.token }

// Receive takes a message from the server. After an error the connection is no use.
func (r *Replica) Receive(message []byte) (outcome Outcome, err error) {
	if wire.IsUpdate(message) {
		if outcome, err = r.update(message); err != nil {
			err = fmt.Errorf("an update cannot be read: %w", err)
		}
		return outcome, err
	}
	control, err := wire.Unmarshal(message)
	if err != nil {
		return outcome, fmt.Errorf("a message from the server cannot be read: %w", err)
	}
	switch m := control.(type) {
	case *wire.Welcome:
		r.player, r.token, r.view = m.Player, m.Token, wire.View{}
		r.types, err = newCatalogue(r.local, m)
	case *wire.Enter:
		if m.Epoch == 0 || m.TickRate < 1 || m.Side < 0 || m.Side > 127 {
			return outcome, errors.New("the server described a world that cannot be")
		}
		r.world, r.view = *m, wire.View{Layout: wire.Layout{Side: m.Side}, Epoch: m.Epoch}
		outcome.Entered = true
	case *wire.Refused:
		outcome.Refused = m
	case *wire.Goodbye:
		outcome.Goodbye = m
	}
	return outcome, err
}

func (r *Replica) update(message []byte) (Outcome, error) {
	if r.types == nil || r.view.Epoch == 0 {
		return Outcome{}, errors.New("it came before the player was in a world")
	}
	r.updates++
	notices, current, err := r.view.Apply(r.types.codec, message)
	outcome := Outcome{Updated: current && r.view.Tick > 0}
	for _, n := range notices {
		switch {
		case n.Type < 0:
			outcome.Notices = append(outcome.Notices, Notice{Command: n.Number, Error: string(n.Body)})
		case n.Type >= len(r.types.messages):
			return Outcome{}, errors.New("it holds a message that the schema lacks")
		case r.types.messages[n.Type] != nil:
			t := r.types.messages[n.Type]
			value := reflect.New(t.Go)
			if err := t.Decode(n.Body, value.UnsafePointer()); err != nil {
				return Outcome{}, err
			}
			outcome.Notices = append(outcome.Notices, Notice{From: n.Number, Value: value.Elem().Interface()})
		}
	}
	return outcome, err
}

// View returns the view as it is now. Later updates do not change it.
func (r *Replica) View() *View {
	return &View{types: r.types, world: r.world, tick: r.view.Tick, slots: slices.Clone(r.view.Slots)}
}

// Present makes the hello carry a token.
func (r *Replica) Present(token string) { r.token = token }

// Hello returns the first message.
func (r *Replica) Hello(params map[string]string) []byte {
	return wire.Marshal(&wire.Hello{Protocol: wire.Version, Game: r.game, Token: r.token, Params: params})
}

// Ack returns a message that only acknowledges.
func (r *Replica) Ack() []byte { return wire.Request{Kind: wire.Ack, Ack: r.updates}.Append(nil) }

// Input returns the message for an input.
func (r *Replica) Input(value any) ([]byte, error) {
	return r.request(wire.Input, r.types.inputs, &r.lastInput, value)
}

// Command returns the message for a command, and the number by which it will be answered.
func (r *Replica) Command(value any) (message []byte, number uint64, err error) {
	message, err = r.request(wire.Command, r.types.commands, &r.lastCommand, value)
	return message, r.lastCommand, err
}

// request refuses what the server would, so that the caller hears of it at once.
func (r *Replica) request(kind wire.RequestKind, types map[reflect.Type]binding, last *uint64, value any) ([]byte, error) {
	b, ok := types[reflect.TypeOf(value)]
	if !ok {
		return nil, fmt.Errorf("%T is not %s of the game", value, map[wire.RequestKind]string{wire.Input: "an input", wire.Command: "a command"}[kind])
	}
	copied := reflect.New(b.Type.Go)
	copied.Elem().Set(reflect.ValueOf(value))
	request := wire.Request{Kind: kind, Ack: r.updates, Epoch: r.view.Epoch, Number: *last + 1, Type: uint64(b.number)}
	request.Value = b.Type.Append(nil, copied.UnsafePointer())
	if err := b.Type.Accept(request.Value, copied.UnsafePointer()); err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name, err)
	}
	message := request.Append(make([]byte, 0, 16+len(request.Value)))
	if len(message) > wire.MaxRequest {
		return nil, fmt.Errorf("%s: it takes %d bytes, and the most is %d", b.Name, len(message), wire.MaxRequest)
	}
	*last++
	return message, nil
}
