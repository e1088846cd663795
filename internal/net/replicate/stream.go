// Package replicate turns a world's ticks into each client's updates. It is a state machine: it starts no goroutine,
// reads no clock and never waits for a client.
package replicate

import (
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// Client is the far end of a seat. None of its methods may block.
type Client interface {
	// Ready reports whether the client can take this frame; if not, it gets a later one instead. When the epoch changes,
	// the client's view is empty. acked is the tick of a frame that it has said that it has.
	Ready(frame FrameInfo) (epoch, acked uint64, ready bool)
	// Update sends a frame, with the notices that are due, and does not keep it. It reports whether the frame is sure
	// to arrive, and so can be the baseline before it is acknowledged.
	Update(frame *wire.Frame) (sure bool)
	// Message queues a notice, which others share.
	Message(reliable []byte)
	// Result queues a command's result.
	Result(result tick.ReliableMessage)
}

// FrameInfo is a frame that is about to be sent.
type FrameInfo struct {
	Tick uint64
	Time time.Time
	Last bool // there may be no other for a long while
}

// Stream holds the newest frame of one world, and its viewers. One goroutine owns it.
type Stream struct {
	hot prefetch.List // The memory that it usually touches.

	manifest *schema.Manifest
	layout   wire.Layout
	clientOf func(tick.Seat) Client
	cells    cellTable
	chunks   chunkCache
	viewers  []*viewer // in order of entry, so that each keeps its place within a tick
	bySeat   map[tick.Seat]*viewer
	quiet    bool
	skipped  int

	stale []int32
	frame wire.Frame
	value []byte
}

// NewStream makes the stream of a world whose views are side sectors wide. clientOf knows each seat that enters.
func NewStream(manifest *schema.Manifest, codec *wire.Codec, side int, clientOf func(tick.Seat) Client) *Stream {
	return &Stream{
		manifest: manifest, layout: wire.Layout{Side: side}, clientOf: clientOf,
		cells: newCellTable(), chunks: chunkCache{codec: codec},
		bySeat: map[tick.Seat]*viewer{},
	}
}

// Apply takes the world's next tick.
func (s *Stream) Apply(out *tick.Out) {
	s.prefetch()
	s.chunks.begin(out.Tick, s.cells.heads)
	s.quiet = out.CanIdle || out.Closed
	s.cells.apply(out.Frame.Changes)
	for _, entry := range out.Entered {
		v := &viewer{client: s.clientOf(entry.Seat), seat: entry.Seat}
		s.viewers, s.bySeat[v.seat] = append(s.viewers, v), v
		s.setView(v, tick.View{})
	}
	for _, view := range out.Views {
		if v := s.bySeat[view.Seat]; v != nil {
			s.setView(v, view)
		}
	}
	for _, reliable := range out.ReliableMessages {
		s.queueReliable(reliable)
	}
	// A leaver gets no last frame: their view stopped following their groups when they left, so it may cover what they
	// are no longer meant to see.
	for _, leave := range out.Left {
		if v := s.bySeat[leave.Seat]; v != nil {
			s.removeViewer(v)
		}
	}
	if len(s.viewers) > len(s.bySeat) { // in one pass, however many have left
		s.viewers = slices.DeleteFunc(s.viewers, func(v *viewer) bool { return s.bySeat[v.seat] != v })
	}
}

// Flush sends the newest frame to every client that is ready for it.
func (s *Stream) Flush(now time.Time) {
	frame := FrameInfo{s.chunks.tick, now, s.quiet}
	for i, v := range s.viewers {
		s.prefetchAfter(i)
		epoch, acked, ready := v.client.Ready(frame)
		if epoch != v.epoch {
			v.resetEpoch(epoch)
		}
		v.acknowledge(acked)
		if ready {
			s.sendFrame(v)
		}
	}
}

// queueReliable codes a message once, for all who get it.
func (s *Stream) queueReliable(reliable tick.ReliableMessage) {
	var message []byte
	if reliable.Value != nil {
		s.value = s.manifest.Messages[reliable.Type].Type.Append(s.value[:0], reflect.ValueOf(reliable.Value).UnsafePointer())
		message = wire.AppendMessage(nil, reliable.Type, reliable.From, s.value)
	}
	for _, seat := range reliable.To {
		if v := s.bySeat[seat]; v != nil && message != nil {
			v.client.Message(message)
		} else if v != nil {
			v.client.Result(reliable)
		}
	}
}

func (s *Stream) removeViewer(v *viewer) {
	for _, number := range v.cells {
		s.cells.unwatch(number)
	}
	delete(s.bySeat, v.seat)
}
