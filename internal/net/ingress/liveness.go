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
	// helloTimeout is how long a client has to send its hello.
	helloTimeout = 10 * time.Second
	// releaseTimeout is how long a client may be silent before its inputs return to neutral.
	releaseTimeout = time.Second
	// idleTimeout is how long a client may be silent, or not read, before it is disconnected.
	idleTimeout = 20 * time.Second
)

// Counters counts a connection's updates and acts. The goroutine that sends the world's updates
// shares it with the one that reads the connection.
type Counters struct {
	sent         atomic.Uint64 // Updates sent.
	acked        atomic.Uint64 // Updates acknowledged.
	actsReceived atomic.Uint64
	lastPart     atomic.Uint64 // The value of sent after the newest part of a long update.
}

// CountUpdate counts an update and returns the new total. Call it before the update is written.
func (c *Counters) CountUpdate() uint64 { return c.sent.Add(1) }

// CountPart is CountUpdate for one part of a long update.
func (c *Counters) CountPart() uint64 {
	count := c.CountUpdate()
	c.lastPart.Store(count)
	return count
}

// Acked returns how many updates the client has acknowledged.
func (c *Counters) Acked() uint64 { return c.acked.Load() }

// ActsReceived returns how many inputs and commands have arrived, including refused ones.
func (c *Counters) ActsReceived() uint64 { return c.actsReceived.Load() }

func (c *Counters) unacked() uint64 {
	acked := c.acked.Load() // Loaded first, so that it cannot exceed sent.
	return c.sent.Load() - acked
}

func (v *Validator) markHeard(now time.Time) {
	v.lastHeard = now
	v.released = false
}

// acknowledge records that the client has received count updates. It returns false if the count is
// impossible.
func (v *Validator) acknowledge(count uint64, now time.Time) bool {
	acked := v.Counters.acked.Load()
	// A datagram can overtake the stream, so only a client without them must never go back.
	if count < acked && v.datagrams == nil || count > v.Counters.sent.Load() {
		return false
	}
	if count > acked {
		v.Counters.acked.Store(count)
		v.lastRead = now
		v.ack.Updates = count
		// A long update keeps the socket clogged until all of it has left, so each acknowledged
		// part counts as progress.
		if count <= v.Counters.lastPart.Load() {
			v.lastFlow = now
		}
	}
	return true
}

// Check applies the timeouts. Call it a few times a second. clogged says that the socket is not
// accepting output, which exposes a client that acknowledges updates without reading them.
func (v *Validator) Check(now time.Time, clogged bool) Decision {
	if v.Counters.unacked() == 0 {
		v.lastRead = now
	}
	// No update is sent to a clogged socket, so a new one shows that it has drained since the last
	// check.
	if sent := v.Counters.sent.Load(); !clogged || sent != v.sentAtLastFlow {
		v.lastFlow, v.sentAtLastFlow = now, sent
	}
	quiet := now.Sub(v.lastHeard)
	switch {
	case !v.gotHello && quiet >= helloTimeout:
		return goodbye(wire.Timeout, "no hello came within %v", helloTimeout)
	case quiet >= idleTimeout:
		return goodbye(wire.Timeout, "nothing came from the client for %v", idleTimeout)
	case now.Sub(v.lastRead) >= idleTimeout || now.Sub(v.lastFlow) >= idleTimeout:
		return goodbye(wire.Slow, "the client read nothing for %v", idleTimeout)
	case quiet >= releaseTimeout && !v.released && v.needsRelease():
		v.released = true
		v.inputsStale = true
		return Decision{Acts: []Act{{Act: tick.Act{Kind: tick.Release}}}}
	case v.inputsStale && !v.released:
		v.acts = v.acts[:0]
		v.restoreInputs()
		return Decision{Acts: v.acts}
	}
	return Decision{}
}

// ExcuseSilence restarts the wait for a message from a client that is itself kept waiting.
func (v *Validator) ExcuseSilence(now time.Time) { v.lastHeard = now }

// needsRelease reports whether the world may be holding an input that is not neutral. A client with
// no such input may be silent between heartbeats.
func (v *Validator) needsRelease() bool {
	return v.inputsStale || slices.ContainsFunc(v.heldInputs, v.isPressed)
}

// isPressed reports whether an input is other than neutral.
func (v *Validator) isPressed(input Act) bool {
	if input.Value == nil {
		return false
	}
	value := reflect.ValueOf(input.Value).UnsafePointer()
	return !v.manifest.Inputs[input.Type].Type.IsNeutral(value)
}
