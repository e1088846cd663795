package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Pooler runs PgBouncer in front of the server until the test ends, and returns the URL that
// reaches the given database through it. The mode is "session" or "transaction".
func (s *Server) Pooler(t testing.TB, url, mode string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // Debian puts it off most users' PATH.
	}
	if err != nil {
		Missing(t, "pgbouncer")
	}
	addr := FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	_, serverPort, _ := net.SplitHostPort(s.Addr)
	config := filepath.Join(s.dir, port+".ini")
	users := filepath.Join(s.dir, port+".users")
	s.check(os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", "orrery", Password), 0o644))
	s.check(os.WriteFile(config, fmt.Appendf(nil, poolerConfig, host, serverPort, port, users, mode), 0o644))

	process := exec.CommandContext(t.Context(), program, config)
	process.SysProcAttr = serverAttributes()
	s.check(process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	err = retryFor(time.Minute, func() error {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		t.Fatalf("PgBouncer did not start: %v", err)
	}
	return strings.Replace(url, s.Addr, addr, 1)
}

const poolerConfig = `[databases]
* = host=%[1]s port=%[2]s
[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]s
unix_socket_dir =
auth_type = plain
auth_file = %[4]s
pool_mode = %[5]s
`
