package ingress

import (
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

const (
	helloTimeout   = 10 * time.Second // to send the hello
	releaseTimeout = time.Second      // of silence, before inputs go neutral
	idleTimeout    = 20 * time.Second // of silence or of not reading, before the connection ends
)

// Counters counts a connection's updates and acts. The world's sender and the connection's reader share it.
type Counters struct {
	sent, acked, actsReceived atomic.Uint64
	lastPart                  atomic.Uint64 // The count as of the newest part of a long update.
}

// CountUpdate counts an update, before it is written, and returns the count.
func (c *Counters) CountUpdate() uint64 { return c.sent.Add(1) }

// CountPart is Sent for a part of a long update.
func (c *Counters) CountPart() uint64 {
	count := c.CountUpdate()
	c.lastPart.Store(count)
	return count
}

// Acked returns how many updates the client has said that it has.
func (c *Counters) Acked() uint64 { return c.acked.Load() }

// ActsReceived returns how many inputs and commands have come, whether or not they were refused.
func (c *Counters) ActsReceived() uint64 { return c.actsReceived.Load() }

func (c *Counters) unacked() uint64 {
	acked := c.acked.Load() // first, so that it is never ahead
	return c.sent.Load() - acked
}

func (v *Validator) acknowledge(count uint64, now time.Time) bool {
	acked := v.Counters.acked.Load()
	if count < acked && v.datagrams == nil || count > v.Counters.sent.Load() { // datagrams overtake
		return false
	}
	if count > acked {
		v.Counters.acked.Store(count)
		v.lastRead, v.ack.Updates = now, count
		if count <= v.Counters.lastPart.Load() { // A long update keeps the socket clogged for as long as it takes.
			v.lastFlow = now
		}
	}
	return true
}

// Check judges the passing of time, a few times a second. clogged says that the socket is not taking what is sent,
// which catches a client that acknowledges without reading.
func (v *Validator) Check(now time.Time, clogged bool) Decision {
	if v.Counters.unacked() == 0 {
		v.lastRead = now
	}
	if sent := v.Counters.sent.Load(); !clogged || sent != v.sentAtLastFlow { // a clogged socket is sent no update
		v.lastFlow, v.sentAtLastFlow = now, sent
	}
	switch quiet := now.Sub(v.lastHeard); {
	case !v.gotHello && quiet >= helloTimeout:
		return goodbye(wire.Timeout, "no hello came within %v", helloTimeout)
	case quiet >= idleTimeout:
		return goodbye(wire.Timeout, "nothing came from the client for %v", idleTimeout)
	case now.Sub(v.lastRead) >= idleTimeout || now.Sub(v.lastFlow) >= idleTimeout:
		return goodbye(wire.Slow, "the client read nothing for %v", idleTimeout)
	case quiet >= releaseTimeout && !v.released && (v.inputsStale || slices.ContainsFunc(v.heldInputs, v.isPressed)):
		v.released, v.inputsStale = true, true
		return Decision{Acts: []Act{{Act: tick.Act{Kind: tick.Release}}}}
	case v.inputsStale && !v.released:
		v.acts = v.acts[:0]
		v.restoreInputs()
		return Decision{Acts: v.acts}
	}
	return Decision{}
}

// isPressed reports whether an input is other than neutral. A client with no such input may be silent between heartbeats.
func (v *Validator) isPressed(input Act) bool {
	return input.Value != nil && !v.manifest.Inputs[input.Type].Type.IsNeutral(reflect.ValueOf(input.Value).UnsafePointer())
}
