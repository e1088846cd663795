package integration_test

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

// rawSessions gives each raw client a session of its own.
var rawSessions atomic.Uint64

// raw is a client that does only what its test says: it neither reads nor acknowledges by itself.
type raw struct {
	t      *testing.T
	socket *websocket.Conn
	schema *schema.Manifest
}

func (s *stage) dial() *raw {
	s.t.Helper()
	s.start()
	socket, _, err := websocket.Dial(s.t.Context(), s.url+"/orrery/connect", &websocket.DialOptions{HTTPClient: s.http})
	must(s.t, err)
	socket.SetReadLimit(-1)
	r := &raw{t: s.t, socket: socket}
	s.t.Cleanup(r.drop)
	return r
}

// joinRaw takes a raw client as far as the enter message of the default world.
func (s *stage) joinRaw(name string) *raw {
	s.t.Helper()
	r := s.dial()
	r.hello(name)
	r.schema = expect[*wire.Welcome](r).Schema
	expect[*wire.Enter](r)
	return r
}

func (r *raw) drop() { _ = r.socket.CloseNow() }

// send ignores errors, since a test may go on sending after the server has had enough.
func (r *raw) send(message []byte) {
	_ = r.socket.Write(context.Background(), websocket.MessageBinary, message)
}

func (r *raw) hello(name string) {
	r.send(wire.Marshal(&wire.Hello{Protocol: wire.Version, Session: rawSessions.Add(1), Params: map[string]string{"name": name}}))
}

func (r *raw) ack(updates uint64) { r.send(wire.Request{Kind: wire.Ack, Ack: updates}.Append(nil)) }

func (r *raw) steer(number uint64, x, y float64) {
	r.send(wire.Request{Kind: wire.Input, Epoch: 1, Number: number, Value: floats(x, y)}.Append(nil))
}

func (r *raw) throw(number uint64, power float64) {
	throw := slices.IndexFunc(r.schema.Commands, func(e schema.Entry) bool { return e.Name == "throw" })
	r.send(wire.Request{Kind: wire.Command, Epoch: 1, Number: number, Type: uint64(throw), Value: floats(power)}.Append(nil))
}

func floats(values ...float64) (encoded []byte) {
	for _, x := range values {
		encoded = binary.LittleEndian.AppendUint64(encoded, math.Float64bits(x))
	}
	return encoded
}

// control returns the next message that is not an update.
func (r *raw) control() (wire.Control, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for {
		_, message, err := r.socket.Read(ctx)
		if err != nil {
			return nil, err
		}
		if !wire.IsUpdate(message) && !wire.IsPart(message) {
			return wire.Unmarshal(message)
		}
	}
}

// awaitUpdate reads as far as an update whose bytes have all the parts.
func (r *raw) awaitUpdate(parts ...string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for {
		_, message, err := r.socket.Read(ctx)
		if err != nil || !wire.IsUpdate(message) {
			r.t.Fatalf("got %q and the error %v, want an update with %q", message, err, parts)
		}
		if hasAll(string(message), parts) {
			return
		}
	}
}

// untilControl is control for a test that wants the bytes of the updates before it.
func (r *raw) untilControl() (updates string, next wire.Control) {
	r.t.Helper()
	for {
		_, message, err := r.socket.Read(r.t.Context())
		must(r.t, err)
		if !wire.IsUpdate(message) {
			next, err = wire.Unmarshal(message)
			must(r.t, err)
			return updates, next
		}
		updates += string(message)
	}
}

func expect[T wire.Control](r *raw) T {
	r.t.Helper()
	control, err := r.control()
	got, ok := control.(T)
	if !ok {
		r.t.Fatalf("got %#v and the error %v, want a %T", control, err, got)
	}
	return got
}

// goodbye reads to the end of the connection. It returns the number of refusals, and the goodbye that followed them.
func (r *raw) goodbye() (refusals int, err error) {
	r.t.Helper()
	for {
		control, err := r.control()
		must(r.t, err)
		if bye, ok := control.(*wire.Goodbye); ok {
			if _, err := r.control(); websocket.CloseStatus(err) < 0 {
				r.t.Errorf("after the goodbye came %v, want a close frame", err)
			}
			return refusals, &client.Error{Code: string(bye.Code), Reason: bye.Reason, Retry: bye.Retry}
		}
		refusals++
	}
}

func (r *raw) wantGoodbye(want client.Error) {
	r.t.Helper()
	_, err := r.goodbye()
	wantError(r.t, err, want)
}
