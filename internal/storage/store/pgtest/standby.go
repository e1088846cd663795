package pgtest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
)

// Standby starts a copy of the server, which follows it by streaming replication.
func (s *Server) Standby() *Server {
	s.t.Helper()
	standby := newServer(s.t, s.settings)
	host, port, _ := net.SplitHostPort(s.Addr)
	copying := standby.command("pg_basebackup", "--no-sync", "--checkpoint=fast",
		"-h", host, "-p", port, "-U", "postgres", "-D", "data")
	if output, err := copying.CombinedOutput(); err != nil {
		s.t.Fatalf("pg_basebackup: %v\n%s", err, output)
	}
	standby.startAsStandby(s)
	return standby
}

// SwitchOver stops the server, promotes its standby, and starts the server again as a standby of
// that one.
func (s *Server) SwitchOver(standby *Server) {
	s.t.Helper()
	s.Stop()
	standby.Exec("postgres", "SELECT pg_promote()")
	s.startAsStandby(standby)
}

// FailOver crashes the server, and promotes a standby at the server's address. The standby has been
// stopped, and lacks whatever was written since.
func (s *Server) FailOver(standby *Server) {
	s.t.Helper()
	s.Crash()
	standby.Addr = s.Addr
	standby.Resume()
	standby.Exec("postgres", "SELECT pg_promote()")
}

// startAsStandby starts a stopped server as a standby.
func (s *Server) startAsStandby(primary *Server) {
	s.t.Helper()
	host, port, _ := net.SplitHostPort(primary.Addr)
	setting := fmt.Sprintf("primary_conninfo=host=%s port=%s user=postgres", host, port)
	s.settings = append(slices.Clip(s.settings), setting)
	s.check(os.WriteFile(filepath.Join(s.dir, "data", "standby.signal"), nil, 0o644))
	s.Resume()
}
