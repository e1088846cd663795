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
	helloTime   = 10 * time.Second // to send the hello
	releaseTime = time.Second      // of silence, before inputs go neutral
	deadTime    = 20 * time.Second // of silence or of not reading, before the connection ends
)

// Window counts a connection's updates and acts. The world's sender and the connection's reader share it.
type Window struct {
	sent, acked, taken atomic.Uint64
	lastPart           atomic.Uint64 // The count as of the newest part of a long update.
}

// Sent counts an update, before it is written, and returns the count.
func (w *Window) Sent() uint64 { return w.sent.Add(1) }

// SentPart is Sent for a part of a long update.
func (w *Window) SentPart() uint64 {
	count := w.Sent()
	w.lastPart.Store(count)
	return count
}

// Acked returns how many updates the client has said that it has.
func (w *Window) Acked() uint64 { return w.acked.Load() }

// Taken returns how many inputs and commands have come, whether or not they were refused.
func (w *Window) Taken() uint64 { return w.taken.Load() }

func (w *Window) behind() uint64 {
	acked := w.acked.Load() // first, so that it is never ahead
	return w.sent.Load() - acked
}

func (g *Gate) acknowledge(count uint64, now time.Time) bool {
	acked := g.Window.acked.Load()
	if count < acked && g.datagrams == nil || count > g.Window.sent.Load() { // datagrams overtake
		return false
	}
	if count > acked {
		g.Window.acked.Store(count)
		g.read, g.receipt.Updates = now, count
		if count <= g.Window.lastPart.Load() { // A long update keeps the socket clogged for as long as it takes.
			g.flowed = now
		}
	}
	return true
}

// Check judges the passing of time, a few times a second. clogged says that the socket is not taking what is sent,
// which catches a client that acknowledges without reading.
func (g *Gate) Check(now time.Time, clogged bool) Verdict {
	if g.Window.behind() == 0 {
		g.read = now
	}
	if sent := g.Window.sent.Load(); !clogged || sent != g.flowedAt { // a clogged socket is sent no update
		g.flowed, g.flowedAt = now, sent
	}
	switch quiet := now.Sub(g.heard); {
	case !g.greeted && quiet >= helloTime:
		return goodbye(wire.Timeout, "no hello came within %v", helloTime)
	case quiet >= deadTime:
		return goodbye(wire.Timeout, "nothing came from the client for %v", deadTime)
	case now.Sub(g.read) >= deadTime || now.Sub(g.flowed) >= deadTime:
		return goodbye(wire.Slow, "the client read nothing for %v", deadTime)
	case quiet >= releaseTime && !g.silent && (g.lapsed || slices.ContainsFunc(g.held, g.isPressed)):
		g.silent, g.lapsed = true, true
		return Verdict{Acts: []Act{{Act: tick.Act{Verb: tick.Release}}}}
	case g.lapsed && !g.silent:
		g.acts = g.acts[:0]
		g.restoreInputs()
		return Verdict{Acts: g.acts}
	}
	return Verdict{}
}

// isPressed reports whether an input is other than neutral. A client with no such input may be silent between heartbeats.
func (g *Gate) isPressed(input Act) bool {
	return input.Value != nil && !g.manifest.Inputs[input.Type].Type.IsNeutral(reflect.ValueOf(input.Value).UnsafePointer())
}
