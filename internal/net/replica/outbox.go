package replica

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

const (
	maxUnanswered    = 10_000   // commands that may wait for their answers, sent or not
	maxInFlight      = 256      // of those, sent; the server would refuse more as busy
	maxBytesInFlight = 64 << 10 // of their values, past which no more are sent, so that acks never wait long behind them
)

const inputRole = "an input"

// ErrTooManyCommands says that a command was not taken, and may be tried again once others have been answered.
var ErrTooManyCommands = fmt.Errorf("%d commands are already waiting for their answers", maxUnanswered)

// outbox holds what has yet to be sent, or may have to be sent again.
type outbox struct {
	held       []heldInput
	unanswered []act // in order of number
	budget     budget

	lastInput, lastCommand uint64
	lastSent               uint64 // of the commands
	lastDelivered          uint64 // the last command that the server had taken before this connection, or was sent on it

	lastAck wire.Acknowledgement // what the last ack or datagram said
}

// heldInput is the last value that the game gave an input.
type heldInput struct {
	act
	sent       []byte // What the server has, if known is set.
	sentValid  bool
	nextSendAt time.Time // When it may next be sent.
}

func (h heldInput) pending() bool { return !h.sentValid || !bytes.Equal(h.value, h.sent) }

// act is an input or a command. It is kept by Go type, since a new server may number the types anew.
type act struct {
	goType        reflect.Type
	value         []byte
	epoch, number uint64
	seen          uint64
	pressed       bool // It is not neutral, so silence would change it.
}

// Ack returns a message that only acknowledges, or nil if it is too early for one or there is no need.
func (r *Replica) Ack() []byte {
	if !r.welcomed || !r.takeAck() {
		return nil
	}
	return wire.Request{Kind: wire.Ack, Ack: r.updates}.Append(nil)
}

// takeAck reports whether the server is due a receipt, and counts that as sent. With nothing new and no input that
// silence would release, it is not, so a paused world's clients answer only its heartbeat.
func (r *Replica) takeAck() bool {
	before := r.outbox.lastAck
	r.outbox.lastAck = wire.Acknowledgement{Updates: r.updates, Epoch: r.view.Epoch, Tick: r.keyframe}
	return r.outbox.lastAck != before || slices.ContainsFunc(r.outbox.held, func(a heldInput) bool { return a.pressed })
}

// Leave returns the message that gives up the seat.
func (r *Replica) Leave() []byte { return wire.Request{Kind: wire.Leave, Ack: r.updates}.Append(nil) }

// Input holds an input, for Due to send.
func (r *Replica) Input(value any) error {
	a, err := encode(r.types.inputs, inputRole, value)
	if err != nil {
		return err
	}
	o := &r.outbox
	i := slices.IndexFunc(o.held, func(old heldInput) bool { return old.goType == a.goType })
	if i < 0 {
		i, o.held = len(o.held), append(o.held, heldInput{})
	}
	o.held[i].act = a
	if r.Clock == nil {
		o.held[i].sentValid = false
	}
	return nil
}

// Command keeps a command, for Due to send, until it is answered by the number returned.
func (r *Replica) Command(value any) (number uint64, err error) {
	o := &r.outbox
	a, err := encode(r.types.commands, "a command", value)
	if err != nil {
		return 0, err
	}
	if len(o.unanswered) == maxUnanswered {
		return 0, ErrTooManyCommands
	}
	o.lastCommand++
	a.epoch, a.number, a.seen = r.world.Epoch, o.lastCommand, r.seen()
	o.unanswered = append(o.unanswered, a)
	return a.number, nil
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
	if err := b.Type.DecodeUntrusted(a.value, copied.UnsafePointer()); err != nil {
		return a, fmt.Errorf("%s: %w", b.Name, err)
	}
	a.pressed = role == inputRole && !b.Type.IsNeutral(copied.UnsafePointer())
	if len(a.value) > maxValue {
		return a, fmt.Errorf("%s: it takes %d bytes, and the most is %d", b.Name, len(a.value), maxValue)
	}
	return a, nil
}

func (r *Replica) encodeRequest(kind wire.RequestKind, types map[reflect.Type]binding, a act) []byte {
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
	return uint64(max(float64(r.view.Tick)*tick.SeenUnits-r.RenderDelay.Seconds()*float64(r.world.TickRate*tick.SeenUnits), 1))
}

// resendInputs is for when the server may not have the held inputs.
func (o *outbox) resendInputs() {
	for i := range o.held {
		o.held[i].sentValid = false
	}
}

// nextCommand returns the first command that has not been sent, unless it must wait for earlier answers.
func (o *outbox) nextCommand() (next act, ok bool) {
	inFlight := 0
	for _, a := range o.unanswered[:min(len(o.unanswered), maxInFlight)] {
		if a.number > o.lastDelivered {
			return a, inFlight < maxBytesInFlight
		}
		inFlight += len(a.value)
	}
	return next, false
}

func (o *outbox) answered(number uint64) {
	switch i := slices.IndexFunc(o.unanswered, func(a act) bool { return a.number == number }); {
	case i == 0: // As nearly all are, and this moves none of the rest.
		o.unanswered[0] = act{}
		o.unanswered = o.unanswered[1:]
	case i > 0:
		o.unanswered = slices.Delete(o.unanswered, i, i+1)
	}
}

// failLostCommands fails the commands that the server has taken and will never answer.
func (o *outbox) failLostCommands(enter *wire.Enter) (results []ReliableMessage) {
	for len(o.unanswered) > 0 && o.unanswered[0].number <= enter.LastCommand {
		results = append(results, ReliableMessage{Command: o.unanswered[0].number, Code: Lost, Reason: "the answer was lost; the command may or may not have been carried out"})
		o.unanswered = o.unanswered[1:]
	}
	return results
}
