// Package replica is the Go client without its socket: the server's messages go in, and a view, the game's messages
// and the client's own messages come out. It lasts from one connection to the next.
package replica

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

// Replica is the state of one client. It is not safe for use by two goroutines.
type Replica struct {
	// NoDecode has all but the first frame of each world counted and not read.
	NoDecode bool
	// RenderDelay is how long before the newest frame the moment is that commands say their player saw.
	RenderDelay time.Duration
	// Clock paces inputs and commands. Without one each is due at once, which suits a test that runs tick by tick.
	Clock func() time.Time

	local             *schema.Manifest
	login             wire.Hello
	player            string
	nodes             []string   // from the last welcome
	movedTo           string     // from the last goodbye
	types             *typeTable // nil until the first welcome
	world             wire.Enter
	view              wire.View
	frozenView        *View  // stays in view from an enter until its first frame, and from then on if Blind
	keyframe          uint64 // the tick of the frame that receipts name
	reliablesReceived uint64
	sessionLost       bool // a session has not been resumed, and its commands are yet to be given up on
	outbox            outbox
	heldMessages      []heldMessage // in order

	// Of this connection.
	updates           uint64
	parts             wire.Parts
	welcomed, entered bool
	copies            *actCopies // nil without datagrams
}

// Outcome is what came of a server's message.
type Outcome struct {
	Welcome      *wire.Welcome
	Entered      bool
	Updated      bool
	Reliables    []ReliableMessage
	Refused      *wire.Refused
	Goodbye      *wire.Goodbye
	Announcement *wire.Announcement
	// Keyframe says that a Datagram is due now.
	Keyframe bool
}

// ReliableMessage is one of the game's messages, or a command's result if Value is nil.
type ReliableMessage struct {
	From    uint64
	Value   any
	Command uint64
	Code    wire.Code // empty on success
	Reason  string
}

// Lost is the code of a command that was sent to a session which is gone, and may or may not have been carried out.
const Lost wire.Code = "lost"

// New makes the replica of a client that was built with the given types. login has its game, session, tokens and params.
func New(local *schema.Manifest, login wire.Hello) *Replica {
	return &Replica{local: local, login: login}
}

// Player returns the id that the server gave.
func (r *Replica) Player() string { return r.player }

// Token returns the token with which the next hello will be sent.
func (r *Replica) Token() string { return r.login.Token }

// SetToken changes that token.
func (r *Replica) SetToken(token string) { r.login.Token = token }

// Hello starts a connection, and returns its first message.
func (r *Replica) Hello() []byte {
	r.Disconnect()
	hello := r.login
	hello.Protocol, hello.Epoch, hello.Heard, hello.Commands = wire.Version, r.world.Epoch, r.reliablesReceived, r.outbox.lastSent
	if r.NoDecode && r.world.Epoch > 0 { // it has no count, and one beyond the last notice starts the count again
		hello.Heard = schema.MaxNumber
	}
	return wire.Marshal(&hello)
}

// Disconnect says that the connection has ended, so inputs and commands wait for the next.
func (r *Replica) Disconnect() {
	r.updates, r.welcomed, r.entered, r.copies = 0, false, false, nil
	r.parts = wire.Parts{}
}

// Nodes returns the addresses of a cluster's nodes, or none for a lone server.
func (r *Replica) Nodes() []string { return r.nodes }

// MovedTo returns the address to which the last goodbye sent the client, or "".
func (r *Replica) MovedTo() string { return r.movedTo }

// Receive takes a message from the server. After an error the client is no use.
func (r *Replica) Receive(message []byte) (outcome Outcome, err error) {
	if wire.IsUpdate(message) || wire.IsPart(message) {
		outcome, err = r.update(message)
		if err != nil {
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
		outcome.Welcome, outcome.Reliables, err = m, r.releaseMessages(true), r.welcome(m)
	case *wire.Enter:
		return r.enter(m)
	case *wire.Refused:
		outcome.Refused = m
		if m.Code == wire.Flood { // It may have been a key coming up, which nothing else would send again.
			r.outbox.resendInputs()
		}
	case *wire.Announcement:
		outcome.Announcement = m
	case *wire.Goodbye:
		outcome.Goodbye, outcome.Reliables, r.movedTo = m, r.releaseMessages(true), m.To
	}
	return outcome, err
}

func (r *Replica) welcome(m *wire.Welcome) error {
	types, err := newTypeTable(r.local, m)
	if err != nil {
		return err
	}
	r.frozenView, r.view = r.View(), wire.View{}
	r.types, r.player, r.welcomed = types, m.Player, true
	if m.Token != "" {
		r.login.Token = m.Token
	}
	r.nodes = m.Nodes
	r.login.GuestToken = "" // it has been linked
	if !m.Resumed {
		r.reliablesReceived, r.sessionLost = 0, true
	}
	return nil
}

func (r *Replica) enter(m *wire.Enter) (outcome Outcome, err error) {
	if !r.welcomed || m.Epoch == 0 || m.TickRate < 1 || m.Side < 0 || m.Side > 127 {
		return outcome, errors.New("the server described a world that cannot be")
	}
	r.frozenView, r.keyframe = r.View(), 0
	r.world, r.view, outcome.Entered = *m, wire.View{Layout: wire.Layout{Side: m.Side}, Epoch: m.Epoch}, true
	outcome.Reliables = r.releaseMessages(true)
	if r.sessionLost {
		r.sessionLost, outcome.Reliables = false, append(outcome.Reliables, r.outbox.failLostCommands(m)...)
	}
	if !r.entered { // Commands are sent again only on a new connection.
		r.outbox.lastDelivered = m.LastCommand
	}
	r.entered = true
	r.outbox.resendInputs()
	return outcome, nil
}

func (r *Replica) update(message []byte) (Outcome, error) {
	if !r.welcomed {
		return Outcome{}, errors.New("it came before the welcome")
	}
	r.updates++
	if wire.IsPart(message) {
		whole, err := r.parts.Add(message)
		if whole == nil {
			return Outcome{}, err
		}
		message = whole
	}
	update, err := r.view.Apply(r.types.codec, message)
	if err != nil {
		return Outcome{}, err
	}
	r.reliablesReceived += uint64(len(update.Reliables))
	for _, n := range update.Reliables {
		if err := r.holdMessage(n, update.After); err != nil {
			return Outcome{}, err
		}
	}
	return r.outcomeOf(update.HasFrame && r.entered), nil
}

// outcomeOf gives the outcome of a message that may have moved the view on.
func (r *Replica) outcomeOf(newFrame bool) Outcome {
	if newFrame && !r.view.NoDecode {
		r.frozenView = nil
		if r.NoDecode {
			r.frozenView, r.view.NoDecode = r.View(), true
		}
	}
	return Outcome{Updated: newFrame, Keyframe: newFrame && r.reachKeyframe(), Reliables: r.releaseMessages(false)}
}

// View returns the view as of the last frame. Later updates do not change it.
func (r *Replica) View() *View {
	if r.frozenView != nil {
		return r.frozenView
	}
	return &View{types: r.types, world: r.world, tick: r.view.Tick, slots: slices.Clone(r.view.Slots)}
}
