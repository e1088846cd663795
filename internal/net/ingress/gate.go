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
	messageBurst = messageRate * int(deadTime/time.Second)
	// floodBurst is how many more are refused before a client that sends at over twice the rate is disconnected.
	floodBurst = 2000
	// strikeBurst is how many bad messages are refused before only one a second is put up with.
	strikeBurst = 20
)

// Verdict is what to do about a message or the passing of time. Any part may be empty.
type Verdict struct {
	Hello   *wire.Hello
	Acts    []Act // good until the next call
	Receipt wire.Receipt
	Leave   bool
	Refused *wire.Refused
	Goodbye *wire.Goodbye
}

// Act is an act without its seat, and the epoch that its client was in.
type Act struct {
	tick.Act
	Epoch uint64
}

// Gate is the state of one connection. It is not safe for use by two goroutines, but for its Window.
type Gate struct {
	Window Window

	game     string
	manifest *schema.Manifest
	messages *rate.Limiter
	floods   *rate.Limiter
	strikes  *rate.Limiter

	greeted     bool
	lastInput   uint64
	lastCommand uint64
	held        []Act // the last value of each input
	lapsed      bool  // the world may not have the held inputs
	heard       time.Time
	silent      bool      // the inputs have been released since heard
	read        time.Time // when the client was last seen to be reading
	flowed      time.Time // when its socket was last seen to take what is sent
	flowedAt    uint64    // the updates sent by then
	acts        []Act
	receipt     wire.Receipt
	leaving     bool
	datagrams   *datagrams // nil until one has come
	streamed    uint64     // how many acts have come on the stream
}

// New makes the gate of a connection that has just opened.
func New(game string, manifest *schema.Manifest, now time.Time) *Gate {
	return &Gate{
		game: game, manifest: manifest, held: make([]Act, len(manifest.Inputs)), heard: now, read: now, flowed: now,
		messages: rate.NewLimiter(messageRate, messageBurst), strikes: rate.NewLimiter(1, strikeBurst),
		floods: rate.NewLimiter(messageRate, floodBurst),
	}
}

// Receive judges a client's message.
func (g *Gate) Receive(message []byte, now time.Time) Verdict {
	g.heard, g.silent = now, false
	if !g.greeted {
		g.greeted = true
		return g.greet(message)
	}
	if wire.IsAct(message) {
		g.streamed++
		if g.streamed <= g.Window.Taken() { // its copy came first
			return Verdict{}
		}
		g.Window.taken.Add(1)
	}
	return g.judge(message, now)
}

func (g *Gate) judge(message []byte, now time.Time) Verdict {
	g.acts, g.receipt = g.acts[:0], wire.Receipt{}
	g.restoreInputs()
	refused := g.admit(message, now)
	verdict := Verdict{Acts: g.acts, Receipt: g.receipt, Refused: refused, Leave: g.leaving}
	if refused != nil && !g.tolerate(refused, now) {
		verdict.Goodbye = wire.NewGoodbye(refused.Code, "too many messages were refused; the last because "+refused.Reason)
	}
	return verdict
}

// tolerate reports whether the connection survives a refusal.
func (g *Gate) tolerate(refused *wire.Refused, now time.Time) bool {
	if refused.Code == wire.Flood {
		return g.floods.AllowN(now, 1)
	}
	return g.strikes.AllowN(now, 1)
}

// Bounce takes back an act for which the world had no room. That is not the client's fault. Only a command is refused:
// the newest value of an input is offered again until there is room.
func (g *Gate) Bounce(act tick.Act) *wire.Refused {
	if act.Verb != tick.Command {
		g.lapsed = true
		return nil
	}
	return &wire.Refused{Code: wire.Busy, Reason: "the world has too much from this player waiting", Command: act.Number}
}

func (g *Gate) restoreInputs() {
	if g.lapsed {
		g.lapsed = false
		for _, act := range g.held {
			if act.Value != nil {
				g.acts = append(g.acts, act)
			}
		}
	}
}

// admit adds a message's act, if it has one and may.
func (g *Gate) admit(message []byte, now time.Time) *wire.Refused {
	allowed := g.messages.AllowN(now, 1)
	request, err := wire.ReadRequest(message)
	if err != nil {
		return refuse(wire.Malformed, "the message cannot be read: %v", err)
	}
	if refused := g.sequence(request); refused != nil {
		return refused
	}
	var refused *wire.Refused
	switch {
	case !allowed:
		refused = refuse(wire.Flood, "more than %d messages came in a second", messageRate)
	case !g.acknowledge(request.Ack, now):
		refused = refuse(wire.Stale, "it acknowledges %d updates, which is fewer than before or more than were sent", request.Ack)
	case request.Kind == wire.Ack:
		g.receipt.Probe = request.Number
	case request.Kind == wire.Leave:
		g.leaving = true
	default:
		refused = g.decode(request)
	}
	if refused != nil && request.Kind == wire.Command {
		refused.Command = request.Number
	}
	return refused
}

// sequence uses up a request's number. Its refusal names no command, since that number is another command's.
func (g *Gate) sequence(request wire.Request) *wire.Refused {
	switch {
	case request.Kind == wire.Input && request.Number <= g.lastInput:
		return refuse(wire.Stale, "input %d came after input %d", request.Number, g.lastInput)
	case request.Kind == wire.Input:
		g.lastInput = request.Number
	case request.Kind == wire.Command && request.Number <= g.lastCommand:
		return refuse(wire.Stale, "command %d came after command %d", request.Number, g.lastCommand)
	case request.Kind == wire.Command:
		g.lastCommand = request.Number
	}
	return nil
}

func (g *Gate) decode(request wire.Request) *wire.Refused {
	act, entries, role := tick.Act{Verb: tick.Input}, g.manifest.Inputs, "input"
	if request.Kind == wire.Command {
		act, entries, role = tick.Act{Verb: tick.Command, Number: request.Number}, g.manifest.Commands, "command"
	}
	if request.Type >= uint64(len(entries)) {
		return refuse(wire.Malformed, "the game has no %s number %d", role, request.Type)
	}
	entry := entries[request.Type]
	value := reflect.New(entry.Type.Go)
	if err := entry.Type.Accept(request.Value, value.UnsafePointer()); err != nil {
		code := wire.Malformed
		if fault, ok := errors.AsType[*schema.ValueError](err); ok && fault.Range {
			code = wire.Range
		}
		return refuse(code, "%s %q: %v", role, entry.Name, err)
	}
	act.Type, act.For, act.Seen, act.Value = int(request.Type), request.For, request.Seen, value.Interface()
	if act.Verb == tick.Input {
		g.held[act.Type] = Act{act, request.Epoch}
	}
	g.acts = append(g.acts, Act{act, request.Epoch})
	return nil
}

func refuse(code wire.Code, format string, args ...any) *wire.Refused {
	return &wire.Refused{Code: code, Reason: fmt.Sprintf(format, args...)}
}
