package replica

import (
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// What a client allows itself, which is less than the server does. docs/reference/sessions.md has the rules.
const (
	maxInputRate      = 60  // a second, for each input
	maxTotalInputRate = 200 // a second, for all inputs
	maxActRate        = 400 // a second, for inputs and commands together
	maxByteRate       = 128 << 10
	burstTime         = 2 * time.Second // This much of the last two may be spent ahead.
)

// budget is the time up to which the client has spent its allowance of acts and bytes.
type budget struct{ spentUntil time.Time }

func (b *budget) availableAt() time.Time { return b.spentUntil.Add(-burstTime) }

func (b *budget) spend(now time.Time, bytes int) {
	cost := max(time.Second/maxActRate, time.Duration(bytes)*time.Second/maxByteRate)
	b.spentUntil = later(b.spentUntil, now).Add(cost)
}

// Due returns the inputs and commands that are to be sent now, in order. It follows each Input, Command and Receive.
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
	for command, ok := o.nextCommand(); ok && reached(o.budget.availableAt()); command, ok = o.nextCommand() {
		for i := range o.held { // The inputs that were set before a command go before it.
			if o.held[i].pending() {
				messages = append(messages, r.inputMessage(&o.held[i], now))
			}
		}
		messages = append(messages, r.commandMessage(command, now))
	}
	open := reached(o.budget.availableAt()) // Asked once, so that one large input does not keep the others waiting for ever.
	for i := range o.held {
		if h := &o.held[i]; open && h.pending() && reached(h.nextSendAt) {
			messages = append(messages, r.inputMessage(h, now))
		}
	}
	return messages
}

// NextDue returns when Due will have something to send, if anything waits only for time to pass.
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
	if !now.Before(h.nextSendAt) { // One that goes out of turn, before a command, is not paid for later.
		h.nextSendAt = now.Add(r.inputGap())
	}
	o.lastInput++
	h.sent, h.sentValid = h.value, true
	h.epoch, h.number = r.world.Epoch, o.lastInput
	o.budget.spend(now, len(h.value))
	return r.encodeRequest(wire.Input, r.types.inputs, h.act)
}

func (r *Replica) inputGap() time.Duration {
	own := time.Second / time.Duration(min(r.world.TickRate, maxInputRate))
	share := time.Duration(len(r.outbox.held)) * time.Second / maxTotalInputRate
	return max(own, share)
}

func (r *Replica) commandMessage(a act, now time.Time) []byte {
	o := &r.outbox
	o.lastDelivered, o.lastSent = a.number, max(o.lastSent, a.number)
	o.budget.spend(now, len(a.value))
	return r.encodeRequest(wire.Command, r.types.commands, a)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
