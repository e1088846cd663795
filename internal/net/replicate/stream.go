// Package replicate turns a world's ticks into each client's updates. It reads no clock and never
// waits for a client. It starts no goroutine either, but can share a large world among Workers.
//
// A Stream keeps the newest records of every cell. For each viewer it also keeps a baseline, which
// is the newest frame that the client is known to have. A frame is the difference between the two,
// and has one chunk for each cell that differs.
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

// Client receives the updates of one seat. None of its methods may block. Those of different
// clients may be called at the same time.
type Client interface {
	// Ready reports whether the client can take this frame. If not, it gets a later one instead. A
	// new epoch means that the client has emptied its view. acked is the tick of a frame that the
	// client has acknowledged.
	Ready(frame FrameInfo) (epoch, acked uint64, ready bool)
	// Update sends a frame together with the reliable messages that are due. It must not keep the
	// frame. It reports whether the frame was sent reliably, in which case it becomes the baseline
	// without waiting for an ack.
	Update(frame *wire.Frame) (reliably bool)
	// Message queues an encoded game's message. Other clients share the bytes, so it must not
	// change them.
	Message(reliable []byte)
	// Result queues a command's result.
	Result(result tick.ReliableMessage)
}

// FrameInfo describes a frame that is about to be sent.
type FrameInfo struct {
	Tick uint64
	Time time.Time
	Last bool // The world is going idle or closing, so no other frame may follow soon.
}

// Stream holds the newest frame of one world, and its viewers. One goroutine owns it.
type Stream struct {
	hot prefetch.List // The memory that it usually touches.

	manifest *schema.Manifest
	layout   wire.Layout
	clientOf func(tick.Seat) Client
	cells    cellTable
	tick     uint64    // The newest tick.
	viewers  []*viewer // In order of entry, so that each is served at the same point of every tick.
	bySeat   map[tick.Seat]*viewer
	quiet    bool   // The newest tick may be the last for a while.
	value    []byte // Scratch space for a message.

	sender sender // It serves every viewer, unless the work is shared.
	shared sharedWork
}

// NewStream returns the stream of a world whose views are side sectors wide. clientOf is called for
// each seat that enters the world.
func NewStream(
	manifest *schema.Manifest, codec *wire.Codec, side int, clientOf func(tick.Seat) Client,
) *Stream {
	s := &Stream{
		manifest: manifest,
		layout:   wire.Layout{Side: side},
		clientOf: clientOf,
		cells:    newCellTable(),
		bySeat:   map[tick.Seat]*viewer{},
	}
	s.sender = sender{layout: s.layout, cells: &s.cells, chunks: chunkCache{codec: codec}}
	return s
}

// Apply takes the output of the world's next tick. It sends no frames; Flush does.
func (s *Stream) Apply(out *tick.Out) {
	s.prefetch()
	s.tick = out.Tick
	s.quiet = out.CanIdle || out.Closed
	s.applyChanges(out.Frame.Changes)
	for _, entry := range out.Entered {
		v := &viewer{client: s.clientOf(entry.Seat), seat: entry.Seat}
		s.viewers = append(s.viewers, v)
		s.bySeat[v.seat] = v
		s.shared.enter(v)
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
	// A player who leaves gets no last frame. Their view stopped following their groups when they
	// left, so it may cover things that they are no longer meant to see.
	for _, leave := range out.Left {
		if v := s.bySeat[leave.Seat]; v != nil {
			s.removeViewer(v)
		}
	}
	if len(s.viewers) > len(s.bySeat) { // One pass removes them all, however many have left.
		s.viewers = slices.DeleteFunc(s.viewers, func(v *viewer) bool {
			return s.bySeat[v.seat] != v
		})
		s.shared.regroup = true
	}
	s.beginFrame()
}

// Flush sends the newest frame to every client that is ready for it.
func (s *Stream) Flush(now time.Time) {
	frame := s.frameInfo(now)
	if senders := s.shared.senders; len(senders) > 0 {
		s.shared.workers.Parallel(len(senders), func(i int) { senders[i].flush(frame) })
	} else {
		s.sender.flush(frame)
	}
}

func (s *Stream) frameInfo(now time.Time) FrameInfo {
	return FrameInfo{Tick: s.tick, Time: now, Last: s.quiet}
}

// queueReliable passes a message or a result to its recipients. A message is encoded once for all
// of them.
func (s *Stream) queueReliable(reliable tick.ReliableMessage) {
	var message []byte
	if reliable.Value != nil {
		value := reflect.ValueOf(reliable.Value).UnsafePointer()
		s.value = s.manifest.Messages[reliable.Type].Type.Append(s.value[:0], value)
		message = wire.AppendMessage(nil, reliable.Type, reliable.From, s.value)
	}
	for _, seat := range reliable.To {
		v := s.bySeat[seat]
		if v == nil {
			continue
		}
		if message != nil {
			v.client.Message(message)
		} else {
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
