// Package natstest runs a real NATS server for a test, on loopback.
package natstest

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

// Server is a NATS server that is stopped when its test ends.
type Server struct {
	// URL is the address for clients.
	URL string

	t             testing.TB
	program, addr string
	config        string // The path of the configuration file.
	process       *os.Process
	reloaded      chan struct{}
	stop          func()
}

// Start starts a server. The settings are lines of its configuration file.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	program, err := exec.LookPath("nats-server")
	if err != nil {
		// Debian installs it in a folder that is not on every user's PATH.
		program, err = exec.LookPath("/usr/sbin/nats-server")
	}
	if err != nil {
		pgtest.Missing(t, "nats-server")
	}
	s := &Server{
		t:        t,
		program:  program,
		addr:     pgtest.FreeAddr(t),
		config:   filepath.Join(t.TempDir(), "nats.conf"),
		reloaded: make(chan struct{}, 1),
	}
	s.configure(settings)
	s.URL = "nats://" + s.addr
	s.Resume()
	t.Cleanup(s.Stop)
	return s
}

func (s *Server) configure(settings []string) {
	s.t.Helper()
	text := strings.Join(append(settings, "listen: "+s.addr, ""), "\n")
	if err := os.WriteFile(s.config, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// Reload gives a running server other settings.
func (s *Server) Reload(settings ...string) {
	s.t.Helper()
	s.configure(settings)
	if err := s.process.Signal(syscall.SIGHUP); err != nil {
		s.t.Fatal(err)
	}
	<-s.reloaded
}

// Resume starts a server that is stopped, and waits until it is ready.
func (s *Server) Resume() {
	s.t.Helper()
	ctx, kill := context.WithCancel(context.Background())
	process := pgtest.Command(ctx, s.program, "--config", s.config)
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
	s.process = process.Process
	lines := bufio.NewScanner(log)
	output := ""
	for !strings.Contains(output, "Server is ready") {
		if !lines.Scan() {
			s.t.Fatalf("NATS did not start:\n%s", output)
		}
		output += lines.Text() + "\n"
	}
	go func() {
		for lines.Scan() {
			if strings.Contains(lines.Text(), "Reloaded server configuration") {
				s.reloaded <- struct{}{}
			}
		}
	}()
}

// Stop kills the server.
func (s *Server) Stop() { s.stop() }
