package integration_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/quic-go/webtransport-go"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/tooling/load"
)

func stageWithUDP(t *testing.T) (s *stage, port int) {
	s = newStage(t, loopback(t), nil)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	s.udp = udp
	return s, udp.LocalAddr().(*net.UDPAddr).Port
}

type offer struct {
	Host   string
	Port   int
	Hashes [][]byte
}

func (s *stage) offer(host, forwardedFor string) (o offer, status int) {
	s.start()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+"/orrery/webtransport", nil)
	must(s.t, err)
	request.Host = host
	request.Header.Set("X-Forwarded-For", forwardedFor)
	response, err := s.http.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		must(s.t, json.NewDecoder(response.Body).Decode(&o))
	}
	return o, response.StatusCode
}

func TestOfferSaysWhatDiffersFromThePage(t *testing.T) {
	s, port := stageWithUDP(t)
	o, _ := s.offer("localhost:80", "")
	wantEqual(t, "the offer", fmt.Sprint(o.Host, o.Port, len(o.Hashes)), fmt.Sprint("127.0.0.1", port, 2))
	_, status := s.offer("game.test", "192.0.2.1")
	wantEqual(t, "behind a proxy, on loopback", status, http.StatusNoContent)
	wantText(t, fmt.Sprint(s.server.ServeWebTransport(s.udp, nil)), "already")
}

func TestWebTransportTakesTheOriginsThatWebSocketDoes(t *testing.T) {
	s, _ := stageWithUDP(t)
	s.options.Origins = []string{"https://friend.test"}
	s.offer("localhost", "")
	dialer := &webtransport.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	for origin, want := range map[string]int{
		s.url: 200, strings.Replace(s.url, "127.0.0.1", "localhost", 1): 200, "https://friend.test": 200,
		"https://stranger.test": 403, "http://127.0.0.1:1": 403, "null": 403,
	} {
		response, session, err := dialer.Dial(t.Context(), "https://"+s.udp.LocalAddr().String()+"/orrery/connect", http.Header{"Origin": {origin}})
		if response == nil {
			t.Fatal(err)
		}
		wantEqual(t, origin, response.StatusCode, want)
		if session != nil {
			_ = session.CloseWithError(0, "")
		}
	}
}

// serveUntilCleanup runs the serve command, and returns its address.
func serveUntilCleanup(t *testing.T, p *program, args ...string) string {
	ctx, interrupt := context.WithCancel(context.Background())
	served := inBackground(func() error { p.wantExit(ctx, 0, args...); return nil })
	t.Cleanup(func() { interrupt(); must(t, <-served) })
	_, url, _ := strings.Cut(strings.TrimSpace(p.stderr.await(t, "url=http")), "url=")
	return url
}

func TestServeGoesWithoutWebTransportIfItsPortIsTakenUnlessOneWasAskedFor(t *testing.T) {
	var address string
	for address == "" { // a port that is taken for UDP alone
		tcp := loopback(t)
		if udp, err := net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			defer udp.Close()
			address = tcp.Addr().String()
			must(t, tcp.Close())
		}
	}
	p := newProgram(t)
	url := serveUntilCleanup(t, p, "--addr", address)
	wantText(t, p.stderr.String(), "serving WebSocket alone", "in use", "--udp")
	ann, err := client.Connect(t.Context(), p.Game, url, client.Options{})
	must(t, err)
	defer ann.Close()
	wantEqual(t, "the transport", ann.Transport(), client.WebSocket)

	p = newProgram(t)
	p.wantExit(t.Context(), 1, "--addr", "127.0.0.1:0", "--udp", address)
	wantText(t, p.stderr.String(), "in use", "--udp takes")
}

func TestLoadCountsBotsThatLeaveTheirTransportToTheServer(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.start()
		report, err := load.Run(t.Context(), load.Config{
			Game: x.rules, URL: x.url, Players: 3, For: 2 * time.Second, Progress: func(string) {},
			Options: client.Options{
				HTTPClient: x.http,
				ListenUDP:  func() (net.PacketConn, error) { return x.socket(x.udp), nil },
			},
		})
		must(t, err)
		wantEqual(t, "the transports", report.Transports, load.Transports{WebTransport: 3})
	})
}

func TestLoadPlaysOverWebTransportOnALinkAndNeverFallsBack(t *testing.T) {
	load := func(status int, url string) string {
		p := newProgram(t)
		p.wantExit(t.Context(), status, "load", "--url", url, "--players", "2", "--for", "200ms", "--transport", "webtransport", "--link", "20ms,1%")
		return p.stderr.String()
	}
	load(0, serveUntilCleanup(t, newProgram(t), "--addr", "127.0.0.1:0", "--udp", "127.0.0.1:0", "--link", "20ms"))
	wantText(t, load(1, serveUntilCleanup(t, newProgram(t), "--addr", "127.0.0.1:0", "--udp", "off")), "does not offer WebTransport")
}

func TestGoClientTrustsARealCertificateAsItsHTTPClientDoes(t *testing.T) {
	cert, key, pool := certify(t)
	p := newProgram(t)
	url := serveUntilCleanup(t, p, "--addr", "127.0.0.1:0", "--udp", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key)
	web := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: pool}}
	options := client.Options{Transport: client.WebTransport, HTTPClient: &http.Client{Transport: web}}
	ann, err := client.Connect(t.Context(), p.Game, url, options)
	must(t, err)
	defer ann.Close()
	must(t, ann.Command(t.Context(), Order{Verb: "add", N: 1}))

	options.HTTPClient = &http.Client{Transport: struct{ http.RoundTripper }{web}} // which hides its trust
	_, err = client.Connect(t.Context(), p.Game, url, options)
	wantText(t, fmt.Sprint(err), "unknown authority")
}

func TestGoClientRefusesACertificateThatWasNotOffered(t *testing.T) {
	s, port := stageWithUDP(t)
	s.mount = func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(offer{Port: port, Hashes: [][]byte{make([]byte, 32)}})
		})
	}
	_, err := s.connectWith(s.rules, client.Options{Transport: client.WebTransport})
	wantText(t, fmt.Sprint(err), "not one that it offered")
}
