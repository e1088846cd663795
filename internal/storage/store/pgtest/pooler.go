package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Pooler runs PgBouncer in front of the server until the test ends, and returns the way to a database through it. The
// mode is "session" or "transaction".
func (s *Server) Pooler(t testing.TB, url, mode string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // Debian's, which is not on every user's PATH
	}
	if err != nil {
		Missing(t, "pgbouncer")
	}
	addr := FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	_, serverPort, _ := net.SplitHostPort(s.Addr)
	config, users := filepath.Join(s.dir, port+".ini"), filepath.Join(s.dir, port+".users")
	s.check(os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", "orrery", Password), 0o644))
	s.check(os.WriteFile(config, fmt.Appendf(nil, "[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = %[1]s\nlisten_port = %[3]s\n"+
		"unix_socket_dir =\nauth_type = plain\nauth_file = %s\npool_mode = %s\n", host, serverPort, port, users, mode), 0o644))

	process := exec.CommandContext(t.Context(), program, config)
	process.SysProcAttr = attributes()
	s.check(process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var conn net.Conn
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			_ = conn.Close()
			return strings.Replace(url, s.Addr, addr, 1)
		}
	}
	t.Fatalf("PgBouncer did not start: %v", err)
	return ""
}
