// Package ingress validates what a client sends before it reaches a world: the format, the order
// and the rate of its messages, and that it is still alive. It does no I/O and reads no clock. A
// message and the time go in, and a Decision comes out.
package ingress

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

const (
	// messageRate is how many messages a client may send in a second. Clients limit themselves to
	// 400.
	messageRate = 500
	// messageBurst is how many messages pile up at that rate during the longest stall that a
	// connection survives.
	messageBurst = messageRate * int(idleTimeout/time.Second)
	// floodBurst is how many messages are refused before a client that sends at over twice the rate
	// is disconnected.
	floodBurst = 2000
	// mistakeBurst is how many invalid messages are tolerated at once. After that, more than one a
	// second ends the connection.
	mistakeBurst = 20
)

// Decision tells the caller what to do about a message or the passing of time. Any field may be
// empty.
type Decision struct {
	Hello   *wire.Hello          // Log the client in.
	Acts    []Act                // Pass these to the world. The slice is valid until the next call.
	Ack     wire.Acknowledgement // Note what the client has received.
	Leave   bool                 // Give up the player's seat.
	Refused *wire.Refused        // Send this to the client.
	Goodbye *wire.Goodbye        // Send this to the client, and close the connection.
}

// Act is an input or a command whose seat is not yet filled in, with the epoch that the client was
// in when it sent it.
type Act struct {
	tick.Act
	Epoch uint64
}

// Validator holds the state of one connection. Only its Counters may be used concurrently.
type Validator struct {
	Counters Counters

	game     string
	manifest *schema.Manifest

	messages *rate.Limiter // Limits all messages.
	floods   *rate.Limiter // Limits the messages that were refused for exceeding that rate.
	mistakes *rate.Limiter // Limits the messages that were refused for any other reason.

	gotHello    bool
	lastInput   uint64 // The number of the newest input.
	lastCommand uint64 // The number of the newest command.
	heldInputs  []Act  // The last value of each type of input.
	inputsStale bool   // The world may not have heldInputs, so they must be passed on again.

	lastHeard      time.Time // When the client last sent anything.
	released       bool      // The inputs have been released for the present silence.
	lastRead       time.Time // When the client was last known to be reading.
	lastFlow       time.Time // When the socket was last known to accept output.
	sentAtLastFlow uint64    // How many updates had been sent at the Check that last set lastFlow.

	// The next Decision is built from these three.
	acts    []Act
	ack     wire.Acknowledgement
	leaving bool

	datagrams  *datagramState // This is nil until a datagram has arrived.
	streamActs uint64         // How many acts have arrived on the stream.
}

// New returns the validator of a connection that has just opened.
func New(game string, manifest *schema.Manifest, now time.Time) *Validator {
	return &Validator{
		game:       game,
		manifest:   manifest,
		messages:   rate.NewLimiter(messageRate, messageBurst),
		floods:     rate.NewLimiter(messageRate, floodBurst),
		mistakes:   rate.NewLimiter(1, mistakeBurst),
		heldInputs: make([]Act, len(manifest.Inputs)),
		lastHeard:  now,
		lastRead:   now,
		lastFlow:   now,
	}
}

// Receive validates a message from the client's stream.
func (v *Validator) Receive(message []byte, now time.Time) Decision {
	v.markHeard(now)
	if !v.gotHello {
		v.gotHello = true
		return v.checkHello(message)
	}
	if wire.IsAct(message) {
		v.streamActs++
		if v.streamActs <= v.Counters.ActsReceived() { // A copy already came in a datagram.
			return Decision{}
		}
		v.Counters.actsReceived.Add(1)
	}
	return v.checkRequest(message, now)
}

func (v *Validator) resetDecision() {
	v.acts = v.acts[:0]
	v.ack = wire.Acknowledgement{}
}

// checkRequest validates any message after the hello.
func (v *Validator) checkRequest(message []byte, now time.Time) Decision {
	v.resetDecision()
	v.restoreInputs()
	refused := v.acceptRequest(message, now)
	decision := Decision{Acts: v.acts, Ack: v.ack, Refused: refused, Leave: v.leaving}
	if refused != nil && !v.tolerate(refused, now) {
		reason := "too many messages were refused; the last because " + refused.Reason
		decision.Goodbye = wire.NewGoodbye(refused.Code, reason)
	}
	return decision
}

// tolerate reports whether the connection survives a refusal.
func (v *Validator) tolerate(refused *wire.Refused, now time.Time) bool {
	if refused.Code == wire.Flood {
		return v.floods.AllowN(now, 1)
	}
	return v.mistakes.AllowN(now, 1)
}

// InboxFull handles an act for which the world's inbox had no room, which does not count against
// the client. A command is refused. An input is not: its newest value is passed on again until
// there is room.
func (v *Validator) InboxFull(act tick.Act) *wire.Refused {
	if act.Kind != tick.Command {
		v.inputsStale = true
		return nil
	}
	return &wire.Refused{
		Code:    wire.Busy,
		Reason:  "the world has too much from this player waiting",
		Command: act.Number,
	}
}

// restoreInputs adds the held inputs to the decision, if the world may not have them.
func (v *Validator) restoreInputs() {
	if v.inputsStale {
		v.inputsStale = false
		for _, act := range v.heldInputs {
			if act.Value != nil {
				v.acts = append(v.acts, act)
			}
		}
	}
}

// acceptRequest adds what a request asks for to the decision, or says why it is refused.
func (v *Validator) acceptRequest(message []byte, now time.Time) *wire.Refused {
	allowed := v.messages.AllowN(now, 1)
	request, err := wire.ReadRequest(message)
	if err != nil {
		return refuse(wire.Malformed, "the message cannot be read: %v", err)
	}
	if refused := v.checkSequence(request); refused != nil {
		return refused
	}
	var refused *wire.Refused
	switch {
	case !allowed:
		refused = refuse(wire.Flood, "more than %d messages came in a second", messageRate)
	case !v.acknowledge(request.Ack, now):
		refused = refuse(wire.Stale,
			"it acknowledges %d updates, which is fewer than before or more than were sent",
			request.Ack)
	case request.Kind == wire.Ack:
		v.ack.Ping = request.Number
	case request.Kind == wire.Leave:
		v.leaving = true
	default:
		refused = v.decode(request)
	}
	if refused != nil && request.Kind == wire.Command {
		refused.Command = request.Number
	}
	return refused
}

// checkSequence requires the numbers of inputs and of commands to increase. Its refusal names no
// command, because a repeated number belongs to an earlier command.
func (v *Validator) checkSequence(request wire.Request) *wire.Refused {
	switch {
	case request.Kind == wire.Input && request.Number <= v.lastInput:
		return refuse(wire.Stale, "input %d came after input %d", request.Number, v.lastInput)
	case request.Kind == wire.Input:
		v.lastInput = request.Number
	case request.Kind == wire.Command && request.Number <= v.lastCommand:
		return refuse(wire.Stale, "command %d came after command %d", request.Number, v.lastCommand)
	case request.Kind == wire.Command:
		v.lastCommand = request.Number
	}
	return nil
}

// decode checks an act's value against the schema, and adds the act to the decision.
func (v *Validator) decode(request wire.Request) *wire.Refused {
	act := tick.Act{Kind: tick.Input}
	entries, role := v.manifest.Inputs, "input"
	if request.Kind == wire.Command {
		act = tick.Act{Kind: tick.Command, Number: request.Number}
		entries, role = v.manifest.Commands, "command"
	}
	if request.Type >= uint64(len(entries)) {
		return refuse(wire.Malformed, "the game has no %s number %d", role, request.Type)
	}
	entry := entries[request.Type]
	value := reflect.New(entry.Type.Go)
	if err := entry.Type.DecodeUntrusted(request.Value, value.UnsafePointer()); err != nil {
		code := wire.Malformed
		if fault, ok := errors.AsType[*schema.ValueError](err); ok && fault.Range {
			code = wire.Range
		}
		return refuse(code, "%s %q: %v", role, entry.Name, err)
	}
	act.Type = int(request.Type)
	act.For = request.For
	act.Seen = request.Seen
	act.Value = value.Interface()
	if act.Kind == tick.Input {
		v.heldInputs[act.Type] = Act{act, request.Epoch}
	}
	v.acts = append(v.acts, Act{act, request.Epoch})
	return nil
}

func refuse(code wire.Code, format string, args ...any) *wire.Refused {
	return &wire.Refused{Code: code, Reason: fmt.Sprintf(format, args...)}
}
