package replica

import (
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// A client keeps to these limits, which are lower than the server's. docs/reference/sessions.md has
// the rules.
const (
	maxInputRate      = 60        // Per second, for each input.
	maxTotalInputRate = 200       // Per second, for all inputs.
	maxActRate        = 400       // Per second, for inputs and commands together.
	maxByteRate       = 128 << 10 // Per second.
	// burstTime is how far ahead maxActRate and maxByteRate may be spent.
	burstTime = 2 * time.Second
)

// budget is the rate limit on acts and bytes. Its only state is the time up to which the allowance
// has been spent.
type budget struct{ spentUntil time.Time }

func (b *budget) availableAt() time.Time { return b.spentUntil.Add(-burstTime) }

func (b *budget) spend(now time.Time, bytes int) {
	cost := max(time.Second/maxActRate, time.Duration(bytes)*time.Second/maxByteRate)
	b.spentUntil = later(b.spentUntil, now).Add(cost)
}

// Due returns the inputs and commands to send now, in order. Call it after each Input, Command and
// Receive, and at the time that NextDue gives.
func (r *Replica) Due() (messages [][]byte) {
	if _, waiting := r.NextDue(); !waiting {
		return nil
	}
	o := &r.outbox
	var now time.Time
	if r.Clock != nil {
		now = r.Clock()
	}
	reached := func(moment time.Time) bool { return r.Clock == nil || !now.Before(moment) }
	for {
		command, ok := o.nextCommand()
		if !ok || !reached(o.budget.availableAt()) {
			break
		}
		for i := range o.held { // The inputs that were set before a command go before it.
			if o.held[i].pending() {
				messages = append(messages, r.inputMessage(&o.held[i], now))
			}
		}
		messages = append(messages, r.commandMessage(command, now))
	}
	// The budget is checked once, so that one large input cannot keep the others waiting for ever.
	open := reached(o.budget.availableAt())
	for i := range o.held {
		if h := &o.held[i]; open && h.pending() && reached(h.nextSendAt) {
			messages = append(messages, r.inputMessage(h, now))
		}
	}
	return messages
}

// NextDue returns when Due will next have something to send. waiting is false if nothing is waiting
// for time to pass.
func (r *Replica) NextDue() (due time.Time, waiting bool) {
	o := &r.outbox
	if !r.entered {
		return due, false
	}
	if _, ok := o.nextCommand(); ok {
		return o.budget.availableAt(), true
	}
	for i := range o.held {
		if h := &o.held[i]; h.pending() && (!waiting || h.nextSendAt.Before(due)) {
			due, waiting = h.nextSendAt, true
		}
	}
	return later(due, o.budget.availableAt()), waiting
}

func (r *Replica) inputMessage(h *heldInput, now time.Time) []byte {
	o := &r.outbox
	// An input that is sent early, to precede a command, does not delay its next send.
	if !now.Before(h.nextSendAt) {
		h.nextSendAt = now.Add(r.inputGap())
	}
	o.lastInput++
	h.sent, h.sentValid = h.value, true
	h.epoch = r.world.Epoch
	h.number = o.lastInput
	o.budget.spend(now, len(h.value))
	return r.encodeRequest(wire.Input, r.types.inputs, h.act)
}

// inputGap returns the shortest time between two sends of one input.
func (r *Replica) inputGap() time.Duration {
	own := time.Second / time.Duration(min(r.world.TickRate, maxInputRate))
	share := time.Duration(len(r.outbox.held)) * time.Second / maxTotalInputRate
	return max(own, share)
}

func (r *Replica) commandMessage(a act, now time.Time) []byte {
	o := &r.outbox
	o.lastDelivered = a.number
	o.lastSent = max(o.lastSent, a.number)
	o.budget.spend(now, len(a.value))
	return r.encodeRequest(wire.Command, r.types.commands, a)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
