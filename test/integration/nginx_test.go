//go:build linux

package integration_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/client"
)

// operatorAddress is the one that the tests allow to reach the console.
const operatorAddress = "127.0.0.4"

// proxied is a server behind nginx, which has the site that the manual gives.
type proxied struct {
	*stage
	site   string
	secure *tls.Config
}

func behindNginx(t *testing.T, trusted ...string) proxied {
	nginx, err := exec.LookPath("nginx")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("*** SKIPPED: ", err)
	}
	must(t, err)
	s := newStage(t, loopback(t), nil)
	s.options.TrustedProxies, s.options.Admin.Token = trusted, adminToken
	s.options.Limits.ConnectionsPerAddress = 256
	s.start()

	// nginx inherits the socket, so no other test can take its port, and nothing need wait for it to start.
	listener := loopback(t).(*net.TCPListener)
	socket, err := listener.File()
	must(t, err)
	defer socket.Close()
	defer listener.Close()
	cert, key, pool := certify(t)
	site, err := os.ReadFile(root + "deploy/nginx.conf")
	must(t, err)
	const live = "/etc/letsencrypt/live/game.example.com/"
	here := strings.NewReplacer("443", listener.Addr().String(), "http://127.0.0.1:7777", s.url, live+"fullchain.pem", cert, live+"privkey.pem", key,
		"# allow 192.0.2.1", "allow "+operatorAddress)
	folder := t.TempDir()
	config := "daemon off; pid pid; error_log stderr; events { worker_connections 1024; }\nhttp { access_log off;\n"
	for _, kind := range strings.Fields("client_body proxy fastcgi uwsgi scgi") {
		config += kind + "_temp_path " + kind + ";\n"
	}
	must(t, os.WriteFile(filepath.Join(folder, "conf"), []byte(config+here.Replace(string(site))+"}"), 0o600))

	process := exec.CommandContext(t.Context(), nginx, "-p", folder, "-c", "conf", "-e", "stderr")
	process.ExtraFiles, process.Env, process.Stderr = []*os.File{socket}, []string{"NGINX=3;"}, t.Output()
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) } // which ends its worker too
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return proxied{s, "https://" + listener.Addr().String(), &tls.Config{RootCAs: pool}}
}

// from returns a client that is at one of loopback's addresses.
func (p proxied) from(address string) *http.Client {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}
	return &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: p.secure, DisableKeepAlives: true}}
}

// upgrade opens a WebSocket with one more header, leaves it open, and returns the status.
func (p proxied) upgrade(from, header, value string) int {
	p.t.Helper()
	socket, response, err := websocket.Dial(p.t.Context(), p.site+"/orrery/connect",
		&websocket.DialOptions{HTTPClient: p.from(from), HTTPHeader: http.Header{header: {value}}})
	if response == nil {
		p.t.Fatal(err)
	} else if err == nil {
		p.t.Cleanup(func() { _ = socket.CloseNow() })
	}
	return response.StatusCode
}

func TestGameIsPlayedThroughNginxWithTLS(t *testing.T) {
	p := behindNginx(t, "127.0.0.1")
	page, err := p.from("127.0.0.1").Get(p.site)
	must(t, err)
	must(t, page.Body.Close())
	wantText(t, fmt.Sprint(page.Status, page.Header), "200 OK", "nginx", "text/html")
	wantEqual(t, "the answer to its own page", p.upgrade("127.0.0.1", "Origin", p.site), http.StatusSwitchingProtocols)
	wantEqual(t, "the answer to another site's", p.upgrade("127.0.0.1", "Origin", "https://example.com"), http.StatusForbidden)

	ann, err := client.Connect(t.Context(), p.rules, p.site, client.Options{HTTPClient: p.from("127.0.0.1"), Patience: -1})
	must(t, err)
	defer ann.Close()
	must(t, ann.Command(t.Context(), Order{Verb: "add", N: 1}))
	must(t, p.shutdown())
	wantError(t, ending(t, ann), shutDown)
	wantEqual(t, "warnings of a proxy", p.log.count("--trusted-proxy"), 0)
}

// Loopback has no limits, so the client that has them comes by way of an outer proxy.
func TestLimitsBehindNginxFallOnEachClientThatANamedProxyVouchesFor(t *testing.T) {
	const outer, stranger, forwarded = "127.0.0.2", "127.0.0.3", "X-Forwarded-For"
	p := behindNginx(t, "127.0.0.1", outer)
	held := 0
	for held < 2000 && p.upgrade(outer, forwarded, "192.0.2.1") == http.StatusSwitchingProtocols {
		held++
	}
	if held < 256 || held == 2000 { // on a slow machine the first may have timed out, for want of a hello
		t.Errorf("one client opened %d connections, want 256", held)
	}
	wantEqual(t, "a neighbour", p.upgrade(outer, forwarded, "192.0.2.2"), http.StatusSwitchingProtocols)
	wantEqual(t, "one who claims the full address", p.upgrade(stranger, forwarded, "192.0.2.1"), http.StatusSwitchingProtocols)
}

func TestNginxThatIsNotNamedIsPointedOutOnce(t *testing.T) {
	p := behindNginx(t)
	for range 2 {
		wantEqual(t, "the answer", p.upgrade("127.0.0.1", "Origin", p.site), http.StatusSwitchingProtocols)
	}
	wantEqual(t, "warnings", p.log.count("--trusted-proxy"), 1)
}

func TestNginxKeepsTheConsoleAndTheMetricsForOperators(t *testing.T) {
	p := behindNginx(t, "127.0.0.1")
	status := func(from, path string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.site+path, nil)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+adminToken)
		response, err := p.from(from).Do(request)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	for _, path := range []string{"/orrery/admin/", "/orrery/admin/api/worlds", "/orrery/%61dmin/pprof/heap", "/metrics"} {
		wantEqual(t, path+" for a player", status("127.0.0.1", path), http.StatusForbidden)
		wantEqual(t, path+" for an operator", status(operatorAddress, path), http.StatusOK)
	}
	wantEqual(t, "a path that leaves the console", status("127.0.0.1", "/orrery/admin/../../healthz"), http.StatusOK)
}

// Google Cloud's appends the client's address and then its own, which is not the one that it connects from.
func TestLoadBalancerThatAppendsItsOwnAddressIsNamedInTheLogAtItsLimit(t *testing.T) {
	const balancer, own = "127.0.0.2", "198.51.100.1"
	admitted := func(p proxied, most int) (count int) {
		for count < most && p.upgrade(balancer, "X-Forwarded-For", fmt.Sprintf("10.0.%d.%d, %s", count/256, count%256, own)) == http.StatusSwitchingProtocols {
			count++
		}
		return count
	}
	unnamed := behindNginx(t, "127.0.0.1", balancer)
	admitted(unnamed, 2000)
	unnamed.log.await(t, "address="+own, "--connections-per-address", "--trusted-proxy")
	wantEqual(t, "players once it is named", admitted(behindNginx(t, "127.0.0.1", balancer, own), 300), 300)
}
