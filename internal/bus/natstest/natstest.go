// Package natstest runs a real NATS server for a test, on loopback.
package natstest

import (
	"bufio"
	"context"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/store/pgtest"
)

// Server is a running NATS, which ends with its test.
type Server struct {
	// URL leads to it.
	URL string

	t             testing.TB
	program, addr string
	stop          func()
}

// Start makes a server.
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("nats-server")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/nats-server") // Debian's, which is not on every user's PATH
	}
	if err != nil {
		pgtest.Missing(t, "nats-server")
	}
	s := &Server{t: t, program: program, addr: pgtest.FreeAddr(t)}
	s.URL = "nats://" + s.addr
	s.Resume()
	t.Cleanup(s.Stop)
	return s
}

// Resume starts a server that is stopped, and waits until it is ready.
func (s *Server) Resume() {
	s.t.Helper()
	host, port, _ := net.SplitHostPort(s.addr)
	ctx, kill := context.WithCancel(context.Background())
	process := pgtest.Command(ctx, s.program, "--addr", host, "--port", port)
	log, err := process.StderrPipe()
	if err == nil {
		err = process.Start()
	}
	s.stop = func() {
		kill()
		_ = process.Wait()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	var said string
	for lines := bufio.NewScanner(log); !strings.Contains(said, "Server is ready"); said += lines.Text() + "\n" {
		if !lines.Scan() {
			s.t.Fatalf("NATS did not start:\n%s", said)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
}

// Stop kills the server.
func (s *Server) Stop() { s.stop() }
