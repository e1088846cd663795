// Package ingress decides what a connection may bring to a world. It is a state machine: a message and the time go in,
// and a verdict comes out.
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
	// messageRate is how many messages a client may send in a second. Clients pace themselves to 400 acts.
	messageRate = 500
	// messageBurst is what that rate piles up in the longest stall that a connection survives.
	messageBurst = messageRate * int(idleTimeout/time.Second)
	// floodBurst is how many more are refused before a client that sends at over twice the rate is disconnected.
	floodBurst = 2000
	// mistakeBurst is how many bad messages are refused before only one a second is put up with.
	mistakeBurst = 20
)

// Decision is what to do about a message or the passing of time. Any part may be empty.
type Decision struct {
	Hello   *wire.Hello
	Acts    []Act // good until the next call
	Ack     wire.Acknowledgement
	Leave   bool
	Refused *wire.Refused
	Goodbye *wire.Goodbye
}

// Act is an act without its seat, and the epoch that its client was in.
type Act struct {
	tick.Act
	Epoch uint64
}

// Validator is the state of one connection. It is not safe for use by two goroutines, but for its Window.
type Validator struct {
	Counters Counters

	game     string
	manifest *schema.Manifest
	messages *rate.Limiter
	floods   *rate.Limiter
	mistakes *rate.Limiter

	gotHello       bool
	lastInput      uint64
	lastCommand    uint64
	heldInputs     []Act // the last value of each input
	inputsStale    bool  // the world may not have the held inputs
	lastHeard      time.Time
	released       bool      // the inputs have been released since heard
	lastRead       time.Time // when the client was last seen to be reading
	lastFlow       time.Time // when its socket was last seen to take what is sent
	sentAtLastFlow uint64    // the updates sent by then
	acts           []Act
	ack            wire.Acknowledgement
	leaving        bool
	datagrams      *datagramState // nil until one has come
	streamActs     uint64         // how many acts have come on the stream
}

// New makes the gate of a connection that has just opened.
func New(game string, manifest *schema.Manifest, now time.Time) *Validator {
	return &Validator{
		game: game, manifest: manifest, heldInputs: make([]Act, len(manifest.Inputs)), lastHeard: now, lastRead: now, lastFlow: now,
		messages: rate.NewLimiter(messageRate, messageBurst), mistakes: rate.NewLimiter(1, mistakeBurst),
		floods: rate.NewLimiter(messageRate, floodBurst),
	}
}

// Receive judges a client's message.
func (v *Validator) Receive(message []byte, now time.Time) Decision {
	v.lastHeard, v.released = now, false
	if !v.gotHello {
		v.gotHello = true
		return v.checkHello(message)
	}
	if wire.IsAct(message) {
		v.streamActs++
		if v.streamActs <= v.Counters.ActsReceived() { // its copy came first
			return Decision{}
		}
		v.Counters.actsReceived.Add(1)
	}
	return v.checkRequest(message, now)
}

func (v *Validator) checkRequest(message []byte, now time.Time) Decision {
	v.acts, v.ack = v.acts[:0], wire.Acknowledgement{}
	v.restoreInputs()
	refused := v.acceptRequest(message, now)
	decision := Decision{Acts: v.acts, Ack: v.ack, Refused: refused, Leave: v.leaving}
	if refused != nil && !v.tolerate(refused, now) {
		decision.Goodbye = wire.NewGoodbye(refused.Code, "too many messages were refused; the last because "+refused.Reason)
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

// InboxFull takes back an act for which the world had no room. That is not the client's fault. Only a command is refused:
// the newest value of an input is offered again until there is room.
func (v *Validator) InboxFull(act tick.Act) *wire.Refused {
	if act.Kind != tick.Command {
		v.inputsStale = true
		return nil
	}
	return &wire.Refused{Code: wire.Busy, Reason: "the world has too much from this player waiting", Command: act.Number}
}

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

// acceptRequest adds a message's act, if it has one and may.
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
		refused = refuse(wire.Stale, "it acknowledges %d updates, which is fewer than before or more than were sent", request.Ack)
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

// checkSequence uses up a request's number. Its refusal names no command, since that number is another command's.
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

func (v *Validator) decode(request wire.Request) *wire.Refused {
	act, entries, role := tick.Act{Kind: tick.Input}, v.manifest.Inputs, "input"
	if request.Kind == wire.Command {
		act, entries, role = tick.Act{Kind: tick.Command, Number: request.Number}, v.manifest.Commands, "command"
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
	act.Type, act.For, act.Seen, act.Value = int(request.Type), request.For, request.Seen, value.Interface()
	if act.Kind == tick.Input {
		v.heldInputs[act.Type] = Act{act, request.Epoch}
	}
	v.acts = append(v.acts, Act{act, request.Epoch})
	return nil
}

func refuse(code wire.Code, format string, args ...any) *wire.Refused {
	return &wire.Refused{Code: code, Reason: fmt.Sprintf(format, args...)}
}
