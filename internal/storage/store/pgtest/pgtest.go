// Package pgtest runs a real PostgreSQL on loopback for a test, and injects faults into the
// connections to it.
package pgtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/jackc/pgx/v5"
)

// Password is that of the user "orrery", who owns the databases and is no superuser.
const Password = "s3cret-word"

// Server is a running PostgreSQL, which ends with its test.
type Server struct {
	// Addr is its host and port.
	Addr string

	t         testing.TB
	bin, dir  string
	settings  []string
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int32
}

// Start makes a server. It does not sync to the disk, unless settings include "fsync=on".
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := newServer(t, settings)
	initdb := s.command("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=postgres", "data")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	rules := "host all,replication postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 password\n"
	s.check(os.WriteFile(filepath.Join(s.dir, "data", "pg_hba.conf"), []byte(rules), 0o600))
	s.Resume()
	s.Exec("postgres", "CREATE USER orrery PASSWORD '"+Password+"'")
	return s
}

// newServer makes the folder of a server that has no data yet.
func newServer(t testing.TB, settings []string) *Server {
	t.Helper()
	s := &Server{t: t, bin: findBinDir(t), Addr: FreeAddr(t), settings: settings}
	var err error
	s.dir, err = os.MkdirTemp("", "orrery-pg") // The test's own folder is closed to other users.
	s.check(err)
	t.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(s.dir)
	})
	s.check(chownToServerUser(s.dir))
	return s
}

// findBinDir finds PostgreSQL's folder of programs, which Debian keeps off the PATH.
func findBinDir(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		Missing(t, "PostgreSQL's initdb")
	}
	// The other programs are beside the real initdb, and may have no link on the PATH.
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(initdb)
}

// Missing skips a test that needs a program, or fails it under CI=true.
func Missing(t testing.TB, program string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not on the PATH", program)
	}
	fmt.Fprintf(os.Stderr, "\n*** SKIPPED: %s cannot run without %s ***\n\n", t.Name(), program)
	t.SkipNow()
}

// FreeAddr returns a port of loopback on which nothing listens. It is below those that the system
// hands out, so no connection takes it while a server restarts.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for range 100 {
		addr := fmt.Sprint("127.0.0.1:", 20000+rand.N(10000))
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", addr); err == nil {
			_ = listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Command is exec.CommandContext for a server, which on Linux does not outlive a test that is
// killed.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.SysProcAttr = killWithParent()
	return command
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), filepath.Join(s.bin, program), args...)
	command.Dir = s.dir
	command.SysProcAttr = serverAttributes()
	return command
}

// Resume starts a server that is stopped, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	host, port, _ := net.SplitHostPort(s.Addr)
	args := []string{"-D", "data", "-h", host, "-p", port, "-k", "", "-c", "fsync=off"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.check(err)
	defer log.Close()
	process := s.command("postgres", args...)
	exited := make(chan struct{})
	process.Stderr = log
	s.check(process.Start())
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	s.process = process
	s.exited = exited
	err = retryFor(2*time.Minute, func() error {
		select {
		case <-exited:
			said, err := os.ReadFile(log.Name())
			s.check(err)
			s.t.Fatalf("PostgreSQL did not start:\n%s", said)
		default:
		}
		return s.exec("postgres", "SELECT")
	})
	if err != nil {
		s.t.Fatalf("PostgreSQL does not answer: %v", err)
	}
}

// retryFor calls try until it succeeds or the time is up.
func retryFor(limit time.Duration, try func() error) error {
	_, err := backoff.Retry(context.Background(),
		func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)),
		backoff.WithMaxElapsedTime(limit))
	return err
}

// Stop ends every connection, and the server.
func (s *Server) Stop() { s.end(os.Interrupt) }

// Crash ends the server at once, so that what it has not written is lost.
func (s *Server) Crash() { s.end(syscall.SIGQUIT) }

func (s *Server) end(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Process.Signal(signal)
		<-s.exited
		s.process = nil
	}
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database() string {
	s.t.Helper()
	name := fmt.Sprint("game", s.databases.Add(1))
	s.Exec("postgres", "CREATE DATABASE "+name+" OWNER orrery")
	return fmt.Sprintf("postgres://orrery:%s@%s/%s?sslmode=disable", Password, s.Addr, name)
}

// Exec runs a statement in a database, as the superuser.
func (s *Server) Exec(database, statement string) {
	s.t.Helper()
	s.check(s.exec(database, statement))
}

func (s *Server) exec(database, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, "postgres://postgres@"+s.Addr+"/"+database+"?sslmode=disable")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
