package client_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/wire"
)

// sendOn has the stage's address send its first so many connections on to another node, which does as it is told with
// a hello. If that is nil, it refuses dials.
func (s *stage) sendOn(times int32, other func(say func([]byte))) {
	var dials atomic.Int32
	cluster := &network{arrivals: make(chan net.Conn, 64), closed: make(chan struct{})}
	web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		say := func(message []byte) { _ = socket.Write(context.Background(), websocket.MessageBinary, message) }
		_, _, _ = socket.Read(context.Background())
		if r.Host == "other.test" {
			other(say)
		} else {
			say(wire.Marshal(wire.MovedTo("http://other.test")))
		}
		_, _ = io.Copy(io.Discard, websocket.NetConn(context.Background(), socket, websocket.MessageBinary))
	})}
	go func() { _ = web.Serve(cluster) }()
	s.t.Cleanup(func() { _ = web.Close() })
	s.http.Transport.(*http.Transport).DialContext = func(ctx context.Context, _, host string) (net.Conn, error) {
		switch elsewhere := strings.HasPrefix(host, "other.test"); {
		case elsewhere && other == nil:
			return nil, errors.New("connection refused")
		case elsewhere || dials.Add(1) <= times:
			return cluster.dial(ctx, "", "")
		}
		return s.dial(ctx, "", "")
	}
}

func TestFirstConnectionThatIsRedirectedToAnotherNode(t *testing.T) {
	goodbye := func(code wire.Code) func(func([]byte)) {
		return func(say func([]byte)) { say(wire.Marshal(wire.NewGoodbye(code, "not here"))) }
	}
	for name, c := range map[string]struct {
		times   int32
		other   func(say func([]byte))
		seconds time.Duration // and up to one more
		problem string
	}{
		"starts over if that is dead":     {1, nil, 0, ""},
		"or stopping":                     {1, goodbye(wire.Shutdown), 0, ""},
		"or silent for 3 s after a hello": {1, func(func([]byte)) {}, 3, ""},
		"gives up after 15 s":             {1000, nil, 15, "other.test"},
		"waits for one that is alive, and takes its refusal": {1, func(say func([]byte)) {
			for range 9 {
				time.Sleep(time.Second)
				say(wire.Waiting())
			}
			goodbye(wire.Full)(say)
		}, 9, "not here"},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(t *testing.T, s *stage) {
				s.sendOn(c.times, c.other)
				began := time.Now()
				ann, err := s.tryJoin(client.Options{})
				if took := time.Since(began); took < c.seconds*time.Second || took > (c.seconds+1)*time.Second+100*time.Millisecond {
					t.Errorf("it took %v", took)
				}
				if c.problem == "" {
					must(t, err)
					pass(time.Minute)
					ann.wantStates()
				} else if err == nil || !strings.Contains(err.Error(), c.problem) {
					t.Errorf("got %v, want %q", err, c.problem)
				}
			})
		})
	}
}

func TestClientFollowsEightRedirectsInARowAndNoMore(t *testing.T) {
	for hops, follows := range map[int32]bool{8: true, 1000: false} {
		onStage(t, func(t *testing.T, s *stage) {
			var made atomic.Int32
			s.sendOn(1, func(say func([]byte)) {
				if made.Add(1) < hops {
					say(wire.Marshal(wire.MovedTo("http://other.test")))
				} else {
					say(wire.Marshal(wire.NewGoodbye(wire.Full, "the last stop")))
				}
			})
			_, err := s.tryJoin(client.Options{})
			wantEqual(t, "the hops", made.Load(), 8)
			wantEqual(t, "whether it got there", strings.Contains(err.Error(), "the last stop"), follows)
		})
	}
}
