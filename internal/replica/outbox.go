package replica

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

const (
	maxUnanswered = 512 // commands that may wait for their answers, sent or not
	maxInFlight   = 256 // of those, sent; the server would refuse more as busy
)

// outbox holds what may have to be sent again.
type outbox struct {
	held       []act // the last value of each input
	unanswered []act // in order of number

	lastInput, lastCommand uint64
	lastSent               uint64 // of the commands
	given                  uint64 // the last command that the server had taken before this connection, or was sent on it

	told wire.Receipt // what the last ack or datagram said
}

// act is an input or a command. It is kept by Go type, since a new server may number the types anew.
type act struct {
	goType        reflect.Type
	value         []byte
	epoch, number uint64
	seen          uint64
}

// Ack returns a message that only acknowledges, or nil if it is too early for one or there is no need.
func (r *Replica) Ack() []byte {
	if !r.welcomed || !r.hasNews() {
		return nil
	}
	return wire.Request{Kind: wire.Ack, Ack: r.updates}.Append(nil)
}

// hasNews reports whether the server is due a receipt, and counts that as sent. With nothing new and no input that
// silence would release, it is not, so a paused world's clients answer only its heartbeat.
func (r *Replica) hasNews() bool {
	before := r.outbox.told
	r.outbox.told = wire.Receipt{Updates: r.updates, Epoch: r.view.Epoch, Tick: r.landmark}
	return r.outbox.told != before || slices.ContainsFunc(r.outbox.held, func(a act) bool { return len(bytes.Trim(a.value, "\x00")) > 0 })
}

// Leave returns the message that gives up the seat.
func (r *Replica) Leave() []byte { return wire.Request{Kind: wire.Leave, Ack: r.updates}.Append(nil) }

// Input holds an input, and returns its message, or nil if that must wait for a world.
func (r *Replica) Input(value any) ([]byte, error) {
	a, err := encode(r.types.inputs, "an input", value)
	if err != nil {
		return nil, err
	}
	o := &r.outbox
	o.held = append(slices.DeleteFunc(o.held, func(old act) bool { return old.goType == a.goType }), a)
	return r.inputMessage(a), nil
}

// Command keeps a command until it is answered by the number returned. The message is nil if it must wait for a world,
// or for earlier answers.
func (r *Replica) Command(value any) (message []byte, number uint64, err error) {
	o := &r.outbox
	a, err := encode(r.types.commands, "a command", value)
	if err != nil {
		return nil, 0, err
	}
	if len(o.unanswered) == maxUnanswered {
		return nil, 0, fmt.Errorf("%d commands are already waiting for their answers", maxUnanswered)
	}
	o.lastCommand++
	a.epoch, a.number, a.seen = r.world.Epoch, o.lastCommand, r.seen()
	o.unanswered = append(o.unanswered, a)
	if len(o.unanswered) <= maxInFlight {
		message = r.commandMessage(a)
	}
	return message, a.number, nil
}

// encode refuses what the server would, so that the caller hears of it at once.
func encode(types map[reflect.Type]binding, role string, value any) (act, error) {
	const maxValue = wire.MaxRequest - 56 // leaves room for the numbers before it
	b, ok := types[reflect.TypeOf(value)]
	if !ok {
		return act{}, fmt.Errorf("%T is not %s of the game", value, role)
	}
	copied := reflect.New(b.Type.Go)
	copied.Elem().Set(reflect.ValueOf(value))
	a := act{goType: b.Type.Go, value: b.Type.Append(nil, copied.UnsafePointer())}
	if err := b.Type.Accept(a.value, copied.UnsafePointer()); err != nil {
		return a, fmt.Errorf("%s: %w", b.Name, err)
	}
	if len(a.value) > maxValue {
		return a, fmt.Errorf("%s: it takes %d bytes, and the most is %d", b.Name, len(a.value), maxValue)
	}
	return a, nil
}

func (r *Replica) inputMessage(a act) []byte {
	r.outbox.lastInput++
	a.epoch, a.number = r.world.Epoch, r.outbox.lastInput
	return r.message(wire.Input, r.types.inputs, a)
}

func (r *Replica) commandMessage(a act) []byte {
	if r.entered {
		r.outbox.given, r.outbox.lastSent = a.number, max(r.outbox.lastSent, a.number)
	}
	return r.message(wire.Command, r.types.commands, a)
}

func (r *Replica) message(kind wire.RequestKind, types map[reflect.Type]binding, a act) []byte {
	if !r.entered {
		return nil
	}
	request := wire.Request{Kind: kind, Ack: r.updates, Epoch: a.epoch, Number: a.number, Type: uint64(types[a.goType].number), Seen: a.seen, Value: a.value}
	message := request.Append(make([]byte, 0, 24+len(a.value)))
	if r.copies != nil {
		r.copies.acts = append(r.copies.acts, message)
	}
	return message
}

// seen returns the moment that the player is looking at.
func (r *Replica) seen() uint64 {
	if r.view.Tick == 0 {
		return 0
	}
	return uint64(max(float64(r.view.Tick)*tick.SeenUnits-r.Behind.Seconds()*float64(r.world.TickRate*tick.SeenUnits), 1))
}

// resend follows an enter. Commands are sent again only on a new connection.
func (r *Replica) resend(newConnection bool, taken uint64) (messages [][]byte) {
	for _, a := range r.outbox.held {
		messages = append(messages, r.inputMessage(a))
	}
	if newConnection {
		r.outbox.given = taken
	}
	return append(messages, r.Due()...)
}

// Due returns the messages of the commands that answers have made room for. It follows each Receive.
func (r *Replica) Due() (messages [][]byte) {
	o := &r.outbox
	for _, a := range o.unanswered[:min(len(o.unanswered), maxInFlight)] {
		if r.entered && a.number > o.given {
			messages = append(messages, r.commandMessage(a))
		}
	}
	return messages
}

func (o *outbox) answered(number uint64) {
	o.unanswered = slices.DeleteFunc(o.unanswered, func(a act) bool { return a.number == number })
}

// giveUp fails the commands that the server has taken and will never answer.
func (o *outbox) giveUp(enter *wire.Enter) (results []Notice) {
	for len(o.unanswered) > 0 && o.unanswered[0].number <= enter.LastCommand {
		results = append(results, Notice{Command: o.unanswered[0].number, Code: Lost, Reason: "the answer was lost; the command may or may not have been carried out"})
		o.unanswered = o.unanswered[1:]
	}
	return results
}
