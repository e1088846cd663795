// Package replica is the Go client's side of the protocol, without any I/O. The server's messages
// go in. A view of the world, the game's messages and the client's own messages come out. A Replica
// outlives its connections.
package replica

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

// Replica is the state of one client. It is not safe for concurrent use.
type Replica struct {
	// NoDecode makes the replica decode only the first frame of each world, and just acknowledge
	// the rest.
	NoDecode bool
	// RenderDelay is how far behind the newest frame the player's picture is. Commands use it to
	// say which moment the player saw.
	RenderDelay time.Duration
	// Clock is used to rate-limit inputs and commands. If it is nil, each is due at once, which
	// suits a test that runs tick by tick.
	Clock func() time.Time

	local   *schema.Manifest // The types that the client was built with.
	login   wire.Hello
	player  string
	nodes   []string   // The cluster's addresses, from the last welcome.
	movedTo string     // The redirect in the last goodbye.
	types   *typeTable // This is nil until the first welcome.
	world   wire.Enter
	view    wire.View
	// frozenView, if it is set, is returned in place of view. It keeps the old picture from an
	// enter until its first frame. With NoDecode it then keeps that frame.
	frozenView *View
	// keyframe is the tick of the frame that datagrams acknowledge.
	keyframe uint64
	// reliablesReceived counts the reliable messages of the session, for resuming it.
	reliablesReceived uint64
	lastSucceeded     uint64 // The highest number of a command that has succeeded.
	// sessionLost says that the server did not resume the session. The next enter fails the
	// commands that were lost with it.
	sessionLost  bool
	outbox       outbox
	heldMessages []heldMessage // In order of arrival.

	// These belong to the current connection.
	updates           uint64 // How many updates have arrived on the stream.
	actsSent          uint64
	frameAt           time.Time // When a frame last arrived on the stream.
	parts             wire.Parts
	welcomed, entered bool
	copies            *actCopies // This is nil if the connection has no datagrams.
}

// Outcome is the result of one message from the server. Any field may be empty.
type Outcome struct {
	Welcome      *wire.Welcome
	Entered      bool // A new epoch has begun.
	Updated      bool // The view has a new frame.
	Reliables    []ReliableMessage
	Refused      *wire.Refused
	Goodbye      *wire.Goodbye
	Announcement *wire.Announcement
	Offer        *wire.Offer
	// Stalled says that a frame has arrived late, so Ack should be called now.
	Stalled bool
	// Keyframe says that a keyframe has arrived, so Datagram should be called now.
	Keyframe bool
}

// ReliableMessage is one of the game's messages, or a command's result if Value is nil.
type ReliableMessage struct {
	From    uint64 // The entity that a message came from, or 0.
	Value   any
	Command uint64    // The number of the command that a result is for.
	Code    wire.Code // This is empty if the command succeeded.
	Reason  string
}

// Lost is the code of a command that was sent to a session that no longer exists. It may or may not
// have been carried out.
const Lost wire.Code = "lost"

// New returns the replica of a client that was built with the types in local. login supplies the
// game, session, tokens and params of each hello.
func New(local *schema.Manifest, login wire.Hello) *Replica {
	return &Replica{local: local, login: login}
}

// Player returns the player's id, from the last welcome.
func (r *Replica) Player() string { return r.player }

// Token returns the token with which the next hello will be sent.
func (r *Replica) Token() string { return r.login.Token }

// SetToken sets the token with which the next hello will be sent.
func (r *Replica) SetToken(token string) { r.login.Token = token }

// Hello starts a connection, and returns its first message.
func (r *Replica) Hello() []byte {
	r.Disconnect()
	hello := r.login
	hello.Protocol = wire.Version
	hello.Epoch = r.world.Epoch
	hello.Heard = r.reliablesReceived
	hello.Commands = r.outbox.lastSent
	hello.Succeeded = r.lastSucceeded
	// A client that does not decode cannot count reliable messages. A number beyond the last one
	// makes the server start the count again.
	if r.NoDecode && r.world.Epoch > 0 {
		hello.Heard = schema.MaxNumber
	}
	return wire.Marshal(&hello)
}

// Disconnect says that the connection has ended, so inputs and commands wait for the next.
func (r *Replica) Disconnect() {
	r.updates = 0
	r.actsSent = 0
	r.welcomed, r.entered = false, false
	r.copies = nil
	r.parts = wire.Parts{}
}

// Nodes returns the addresses of a cluster's nodes, or none for a lone server.
func (r *Replica) Nodes() []string { return r.nodes }

// MovedTo returns the address that the last goodbye redirected the client to, or "".
func (r *Replica) MovedTo() string { return r.movedTo }

// Receive handles a message from the server's stream. After an error the replica cannot be used.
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
		outcome.Welcome = m
		outcome.Reliables = r.releaseMessages(true)
		err = r.welcome(m)
	case *wire.Enter:
		return r.enter(m)
	case *wire.Refused:
		outcome.Refused = m
		// The refused message may have been a key's release, which nothing else would send again.
		if m.Code == wire.Flood {
			r.outbox.resendInputs()
		}
	case *wire.Announcement:
		outcome.Announcement = m
	case *wire.Offer:
		outcome.Offer = m
	case *wire.Goodbye:
		outcome.Goodbye = m
		outcome.Reliables = r.releaseMessages(true)
		r.movedTo = m.To
	}
	return outcome, err
}

func (r *Replica) welcome(m *wire.Welcome) error {
	types, err := newTypeTable(r.local, m)
	if err != nil {
		return err
	}
	r.frozenView = r.View()
	r.view = wire.View{}
	r.types = types
	r.player = m.Player
	r.welcomed = true
	if m.Token != "" {
		r.login.Token = m.Token
	}
	r.nodes = m.Nodes
	r.login.GuestToken = "" // The server has seen it, and linked the guest if it could.
	if !m.Resumed {
		r.reliablesReceived = 0
		r.sessionLost = true
	}
	return nil
}

func (r *Replica) enter(m *wire.Enter) (outcome Outcome, err error) {
	if !r.welcomed || m.Epoch == 0 || m.TickRate < 1 || m.Side < 0 || m.Side > 127 {
		return outcome, errors.New("the server described a world that cannot be")
	}
	r.frozenView = r.View()
	r.keyframe = 0
	r.world = *m
	r.view = wire.View{Layout: wire.Layout{Side: m.Side}, Epoch: m.Epoch}
	outcome.Entered = true
	outcome.Reliables = r.releaseMessages(true)
	if r.sessionLost {
		r.sessionLost = false
		outcome.Reliables = append(outcome.Reliables, r.outbox.failLostCommands(m)...)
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
	outcome := r.outcomeOf(update.HasFrame && r.entered)
	outcome.Stalled = outcome.Updated && r.noteArrival()
	return outcome, nil
}

// outcomeOf finishes the handling of an update or a datagram. newFrame says that it advanced the
// view.
func (r *Replica) outcomeOf(newFrame bool) Outcome {
	if newFrame && !r.view.NoDecode {
		r.frozenView = nil
		if r.NoDecode {
			r.frozenView = r.View()
			r.view.NoDecode = true
		}
	}
	return Outcome{
		Updated:   newFrame,
		Keyframe:  newFrame && r.reachKeyframe(),
		Reliables: r.releaseMessages(false),
	}
}

// View returns the view as of the last frame. Later updates do not change it.
func (r *Replica) View() *View {
	if r.frozenView != nil {
		return r.frozenView
	}
	return &View{types: r.types, world: r.world, tick: r.view.Tick, slots: slices.Clone(r.view.Slots)}
}
