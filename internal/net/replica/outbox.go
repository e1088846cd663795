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
	// maxUnanswered is how many commands may wait for their results, whether or not they are sent.
	maxUnanswered = 10_000
	// maxInFlight is how many of those may be sent. The server would refuse more as busy.
	maxInFlight = 256
	// maxBytesInFlight limits the size of the sent ones, so that acks never wait long behind them.
	maxBytesInFlight = 64 << 10
)

const inputRole = "an input"

// ErrTooManyCommands says that a command was not accepted. It may be tried again once others have
// been answered.
var ErrTooManyCommands = fmt.Errorf("%d commands are already waiting for their answers", maxUnanswered)

// outbox holds the inputs and commands that have yet to be sent, or may have to be sent again.
type outbox struct {
	held       []heldInput
	unanswered []act // The commands without a result, in order of number.
	budget     budget

	lastInput, lastCommand uint64 // The last numbers that were assigned.
	lastSent               uint64 // The number of the newest command that was ever sent.
	// lastDelivered is the number of the last command that needs no sending on this connection,
	// because it has been sent on it or the server already had it.
	lastDelivered uint64

	lastAck wire.Acknowledgement // What the last ack or datagram said.
}

// heldInput is the last value that the game gave an input.
type heldInput struct {
	act
	sent       []byte // The value that the server has, if sentValid is set.
	sentValid  bool
	nextSendAt time.Time // The earliest time to send it again.
}

// pending reports whether the input needs to be sent.
func (h heldInput) pending() bool { return !h.sentValid || !bytes.Equal(h.value, h.sent) }

// act is an input or a command. It is identified by its Go type, because a new build of the server
// may number the types differently.
type act struct {
	goType        reflect.Type
	value         []byte
	epoch, number uint64
	seen          uint64 // The moment that the player was looking at. See tick.Act.
	pressed       bool   // It is an input that is not neutral, so a silence would release it.
}

// Ack returns a message that only acknowledges. It returns nil before the welcome, and when no ack
// is needed.
func (r *Replica) Ack() []byte {
	if !r.welcomed || !r.takeAck() {
		return nil
	}
	return wire.Request{Kind: wire.Ack, Ack: r.updates}.Append(nil)
}

// takeAck updates outbox.lastAck, and reports whether it should be sent. It should if it has
// changed, or if silence would make the server release an input. So the clients of an idle world
// answer only its heartbeat.
func (r *Replica) takeAck() bool {
	o := &r.outbox
	before := o.lastAck
	o.lastAck = wire.Acknowledgement{Updates: r.updates, Epoch: r.view.Epoch, Tick: r.keyframe}
	pressed := func(h heldInput) bool { return h.pressed }
	return o.lastAck != before || slices.ContainsFunc(o.held, pressed)
}

// Leave returns the message that gives up the seat.
func (r *Replica) Leave() []byte {
	return wire.Request{Kind: wire.Leave, Ack: r.updates}.Append(nil)
}

// Input sets the value of an input. Due returns the message that sends it.
func (r *Replica) Input(value any) error {
	a, err := encode(r.types.inputs, inputRole, value)
	if err != nil {
		return err
	}
	o := &r.outbox
	i := slices.IndexFunc(o.held, func(old heldInput) bool { return old.goType == a.goType })
	if i < 0 {
		i = len(o.held)
		o.held = append(o.held, heldInput{})
	}
	o.held[i].act = a
	if r.Clock == nil {
		o.held[i].sentValid = false
	}
	return nil
}

// Command queues a command for Due to send, and keeps it until its result arrives. The result
// carries the number that is returned.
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
	a.epoch = r.world.Epoch
	a.number = o.lastCommand
	a.seen = r.seen()
	o.unanswered = append(o.unanswered, a)
	return a.number, nil
}

// encode encodes an input or a command. It rejects what the server would reject, so that the caller
// finds out at once.
func encode(types map[reflect.Type]binding, role string, value any) (act, error) {
	const maxValue = wire.MaxRequest - 56 // This leaves room for the request's header.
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

// encodeRequest returns the message for an act, and keeps a copy to repeat in datagrams.
func (r *Replica) encodeRequest(
	kind wire.RequestKind, types map[reflect.Type]binding, a act,
) []byte {
	request := wire.Request{
		Kind:   kind,
		Ack:    r.updates,
		Epoch:  a.epoch,
		Number: a.number,
		Type:   uint64(types[a.goType].number),
		Seen:   a.seen,
		Value:  a.value,
	}
	message := request.Append(make([]byte, 0, 24+len(a.value)))
	r.actsSent++
	if r.copies != nil {
		r.copies.acts = append(r.copies.acts, message)
		r.copies.owed = 1 + maxRepeats
	}
	return message
}

// seen returns the moment that the player is looking at, in units of 1/tick.SeenUnits of a tick. It
// returns 0 before the first frame.
func (r *Replica) seen() uint64 {
	if r.view.Tick == 0 {
		return 0
	}
	delay := r.RenderDelay.Seconds() * float64(r.world.TickRate*tick.SeenUnits)
	return uint64(max(float64(r.view.Tick)*tick.SeenUnits-delay, 1))
}

// resendInputs marks every input as needing to be sent, for when the server may not have them.
func (o *outbox) resendInputs() {
	for i := range o.held {
		o.held[i].sentValid = false
	}
}

// nextCommand returns the first command that has not been sent, unless it must wait for earlier
// results.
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

// answered forgets a command whose result has arrived.
func (o *outbox) answered(number uint64) {
	i := slices.IndexFunc(o.unanswered, func(a act) bool { return a.number == number })
	switch {
	case i == 0: // Results nearly always come in order, and reslicing moves nothing.
		o.unanswered[0] = act{}
		o.unanswered = o.unanswered[1:]
	case i > 0:
		o.unanswered = slices.Delete(o.unanswered, i, i+1)
	}
}

// failLostCommands fails the commands that the server has received and will never answer.
func (o *outbox) failLostCommands(enter *wire.Enter) (results []ReliableMessage) {
	for len(o.unanswered) > 0 && o.unanswered[0].number <= enter.LastCommand {
		results = append(results, ReliableMessage{
			Command: o.unanswered[0].number,
			Code:    Lost,
			Reason:  "the answer was lost; the command may or may not have been carried out",
		})
		o.unanswered = o.unanswered[1:]
	}
	return results
}
