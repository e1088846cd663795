// Package replicate turns a world's ticks into each client's updates. It is a state machine: it starts no goroutine,
// reads no clock and never waits for a client.
package replicate

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/schema"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// maxLane is the most bytes of messages that may wait for a client.
const maxLane = 1 << 20

// Client is the far end of a seat. None of its methods may block.
type Client interface {
	// Enter tells the client of its world, and returns the epoch of the updates to come.
	Enter(self uint64) (epoch uint64)
	// Ready reports whether the client can take an update now. If not, it gets a later frame instead.
	Ready() bool
	// Update sends an update, and does not keep it.
	Update(message []byte)
	// Overflow says that the client is too far behind to be sent its messages, and must leave.
	Overflow(reason string)
	// Left says that the seat has ended, or was refused. Nothing follows.
	Left(leave tick.Leave)
}

// Stream holds the newest frame of one world, and its viewers. One goroutine owns it.
type Stream struct {
	manifest *schema.Manifest
	layout   wire.Layout
	clientOf func(tick.Seat) Client
	cells    cells
	void     *cell // always empty
	chunks   chunks
	viewers  []*viewer // in order of entry, so that each keeps its place within a tick
	bySeat   map[tick.Seat]*viewer

	stale  []int
	writer wire.UpdateWriter
	packet []byte
}

// NewStream makes the stream of a world whose views are side sectors wide. clientOf knows every seat that has asked
// to join and has not yet been told that it left.
func NewStream(manifest *schema.Manifest, codec *wire.Codec, side int, clientOf func(tick.Seat) Client) *Stream {
	return &Stream{
		manifest: manifest, layout: wire.Layout{Side: side}, clientOf: clientOf,
		cells: cells{byKey: map[tick.Cell]*cell{}}, void: &cell{}, chunks: chunks{codec: codec},
		bySeat: map[tick.Seat]*viewer{},
	}
}

// Apply takes the world's next tick. It sends updates only to those who leave in it.
func (s *Stream) Apply(out *tick.Out) {
	s.chunks.begin(out.Tick)
	s.cells.apply(out.Frame.Changes)
	for _, entry := range out.Entered {
		v := &viewer{client: s.clientOf(entry.Seat), seat: entry.Seat, layout: s.layout}
		v.epoch = v.client.Enter(entry.Entity)
		s.viewers, s.bySeat[v.seat] = append(s.viewers, v), v
		s.look(v, tick.View{})
	}
	for _, view := range out.Views {
		if v := s.bySeat[view.Seat]; v != nil {
			s.look(v, view)
		}
	}
	for _, notice := range out.Notices {
		s.queue(notice)
	}
	for _, leave := range out.Left {
		if v := s.bySeat[leave.Seat]; v != nil {
			s.seeOff(v)
		}
		s.clientOf(leave.Seat).Left(leave)
	}
}

// Flush sends the newest frame to every client that is ready for it.
func (s *Stream) Flush() {
	for _, v := range s.viewers {
		if v.client.Ready() {
			s.update(v)
		}
	}
}

// queue codes a notice once, for all who get it.
func (s *Stream) queue(notice tick.Notice) {
	if notice.Value == nil {
		s.packet = wire.AppendResult(s.packet[:0], notice.Command, notice.Error)
	} else {
		value := s.manifest.Messages[notice.Type].Type.Append(nil, reflect.ValueOf(notice.Value).UnsafePointer())
		s.packet = wire.AppendMessage(s.packet[:0], notice.Type, notice.From, value)
	}
	for _, seat := range notice.To {
		switch v := s.bySeat[seat]; {
		case v == nil:
		case len(v.lane)+len(s.packet) > maxLane:
			s.forget(v)
			v.client.Overflow(fmt.Sprintf("more than %d KiB of messages were waiting for this client", maxLane>>10))
		default:
			v.lane = append(v.lane, s.packet...)
		}
	}
}

// seeOff sends a leaver their last notices, ready or not. They get no frame with them: their view stopped following
// their groups when they left, so it may cover what they are no longer meant to see.
func (s *Stream) seeOff(v *viewer) {
	if len(v.lane) > 0 {
		s.packet = append(s.writer.Finish(s.packet[:0], v.epoch, 0), v.lane...)
		v.client.Update(s.packet)
	}
	s.forget(v)
}

func (s *Stream) forget(v *viewer) {
	for i := range v.slots {
		s.point(&v.slots[i], tick.Cell{}, false)
	}
	s.viewers = slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v })
	delete(s.bySeat, v.seat)
}

// Goodbye is what a client is told when its seat ends.
func Goodbye(leave tick.Leave) *wire.Goodbye {
	code := wire.Closed
	switch leave.Cause {
	case tick.Kicked:
		code = wire.Kicked
	case tick.Stopped:
		code = wire.Shutdown
	case tick.Denied:
		code = wire.Denied
	case tick.Unsaved:
		code = wire.Busy
	case tick.Full:
		code = wire.Full
	}
	return wire.NewGoodbye(code, leave.Text)
}
