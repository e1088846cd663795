package main

import (
	"context"
	"flag"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
)

func serve(args []string) error {
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	addr := flags.String("addr", "127.0.0.1:7777", "address to listen on")
	_ = flags.Parse(args) // it exits on an error

	s := &server{}
	go s.tick()
	return http.ListenAndServe(*addr, s)
}

// A server wakes the writers of all its connections from one clock, as a world would.
type server struct {
	mu      sync.Mutex
	writers []chan struct{} // in a fixed order, so that each client keeps its place within the tick
}

func (s *server) tick() {
	for range time.Tick(time.Second / tickRate) {
		s.mu.Lock()
		for _, wake := range s.writers {
			select {
			case wake <- struct{}{}:
			default: // this writer is a whole tick behind and misses an update
			}
		}
		s.mu.Unlock()
	}
}

func (s *server) join() chan struct{} {
	wake := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writers = append(s.writers, wake)
	return wake
}

func (s *server) leave(wake chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.writers, wake)
	s.writers = slices.Delete(s.writers, i, i+1)
	close(wake)
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	wake := s.join()
	defer s.leave(wake)

	go func() {
		update := make([]byte, updateSize)
		for range wake {
			if conn.Write(context.Background(), websocket.MessageBinary, update) != nil {
				return
			}
		}
	}()
	for {
		if _, err := discard(conn); err != nil {
			return
		}
	}
}

// discard reads one message and returns its size.
func discard(conn *websocket.Conn) (int64, error) {
	_, message, err := conn.Reader(context.Background())
	if err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, message)
}
