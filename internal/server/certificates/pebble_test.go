package certificates_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

// patience only turns a hang into a failure.
const patience = time.Minute

// directoryCertificate is what Pebble serves its API with. It is the one that httptest has for
// loopback.
var directoryCertificate tls.Certificate

// TestMain has the default HTTP client trust Pebble, and reach nothing but loopback.
func TestMain(m *testing.M) {
	web := httptest.NewTLSServer(nil)
	web.Close()
	directoryCertificate = web.TLS.Certificates[0]
	transport := web.Client().Transport.(*http.Transport)
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			return nil, fmt.Errorf("a test tried to reach %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	http.DefaultTransport = transport
	if os.Getenv(gameVariable) != "" {
		runGame()
	}
	m.Run()
}

// authority is Pebble, which is Let's Encrypt's ACME server for tests. Its own name server gives
// 127.0.0.1 for every name.
type authority struct {
	directory string
	gameAddr  string // Where it makes its challenges, in place of port 443.
	roots     *x509.CertPool
}

// startAuthority starts one whose certificates last that long.
func startAuthority(t *testing.T, life time.Duration) *authority {
	var free []string
	for len(free) < 4 {
		if address := pgtest.FreeAddr(t); !slices.Contains(free, address) {
			free = append(free, address)
		}
	}
	api, management, dns := free[0], free[1], free[2]
	a := &authority{"https://" + api + "/dir", free[3], x509.NewCertPool()}
	_, gamePort, _ := net.SplitHostPort(a.gameAddr)
	key, err := x509.MarshalPKCS8PrivateKey(directoryCertificate.PrivateKey)
	must(t, err)
	config, err := json.Marshal(map[string]any{"pebble": map[string]any{
		"listenAddress":             api,
		"managementListenAddress":   management,
		"certificate":               writePEM(t, "CERTIFICATE", directoryCertificate.Certificate[0]),
		"privateKey":                writePEM(t, "PRIVATE KEY", key),
		"tlsPort":                   json.Number(gamePort),
		"certificateValidityPeriod": int(life.Seconds()),
	}})
	must(t, err)
	configFile := filepath.Join(t.TempDir(), "pebble.json")
	must(t, os.WriteFile(configFile, config, 0o600))

	start(t, "pebble-challtestsrv", "-dns01", dns, "-management", "127.0.0.1:0",
		"-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01=")
	start(t, "pebble", "-config", configFile, "-dnsserver", dns)
	for _, address := range []string{dns, api, management} {
		until(t, address+" is open", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	response, err := http.Get("https://" + management + "/roots/0")
	must(t, err)
	defer response.Body.Close()
	root, err := io.ReadAll(response.Body)
	must(t, err)
	a.roots.AppendCertsFromPEM(root)
	return a
}

func start(t *testing.T, program string, args ...string) {
	if _, err := exec.LookPath(program); err != nil {
		pgtest.Missing(t, program)
	}
	command := pgtest.Command(t.Context(), program, args...)
	// Pebble would otherwise wait and refuse requests at random, and skip some challenges.
	command.Env = []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0"}
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
}

func writePEM(t *testing.T, kind string, der []byte) string {
	file := filepath.Join(t.TempDir(), "file.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return file
}

// served returns the serial number of the certificate that an address serves for a name, or "" if
// there is none that a client would accept.
func (a *authority) served(address, name string) string {
	conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: a.roots, ServerName: name})
	if err != nil {
		return ""
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0].SerialNumber.String()
}

// awaitOther waits until an address serves a certificate other than old, which may be "".
func (a *authority) awaitOther(t *testing.T, address, name, old string) (serial string) {
	t.Helper()
	until(t, name+" has a new certificate", func() bool {
		serial = a.served(address, name)
		return serial != "" && serial != old
	})
	return serial
}

// logText collects a log.
type logText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logText) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *logText) count(part string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), part)
}

func (l *logText) await(t *testing.T, part string) {
	t.Helper()
	until(t, "the log has "+part, func() bool { return l.count(part) > 0 })
}

func (l *logText) want(t *testing.T, part string, count int) {
	t.Helper()
	if got := l.count(part); got != count {
		t.Errorf("the log has %q %d times, want %d", part, got, count)
	}
}

func until(t *testing.T, what string, condition func() bool) {
	t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !condition(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("timed out until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
