package integration_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/coder/websocket"

	"github.com/orrery/orrery"
)

// get returns a response as its status and its body.
func (s *stage) get(path string) string {
	s.t.Helper()
	s.start()
	response, err := s.http.Get(s.url + path)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestHealthIsGoodUntilShutdown(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		wantEqual(t, "before", s.get("/healthz"), "200 ok\n")
		must(t, s.shutdown())
		wantEqual(t, "after", s.get("/healthz"), "503 shutting down\n")
	})
}

func TestServerMountsUnderAPrefixOfAnotherMux(t *testing.T) {
	for _, strip := range []string{"/play", "/play/"} {
		onBothPumps(t, func(t *testing.T, s *stage) {
			s.options.Web = fstest.MapFS{"index.html": {Data: []byte("the page")}}
			s.mount = func(server http.Handler) http.Handler {
				mux := http.NewServeMux()
				mux.Handle("/play/", http.StripPrefix(strip, server))
				return mux
			}
			s.url += "/play"
			wantEqual(t, "the page", s.get("/"), "200 the page")
			wantEqual(t, "health", s.get("/healthz"), "200 ok\n")
			wantText(t, s.get("/orrery/other"), "404")
			wantEqual(t, "in the world", names(s.join("ann", "").View()), "ann")
		})
	}
}

func TestOnlyOwnAndListedOriginsMayConnect(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.options.Origins = []string{"https://friend.test/"}
		s.start()
		for origin, want := range map[string]int{
			"http://yard.test": 101, "https://FRIEND.test": 101,
			"http://friend.test": 403, "http://yard.test:81": 403, "http://yard.test.other.test": 403, "null": 403,
		} {
			socket, response, err := websocket.Dial(t.Context(), s.url+"/orrery/connect",
				&websocket.DialOptions{HTTPClient: s.http, HTTPHeader: http.Header{"Origin": {origin}}})
			if err == nil {
				_ = socket.CloseNow()
			}
			wantEqual(t, origin, response.StatusCode, want)
		}
		s.log.await(t, "another origin", "--origin")
	})
}

func TestNoPathIsRedirectedOutOfTheServersPrefix(t *testing.T) {
	server, err := newServer(t, newYard().game(), orrery.Options{})
	must(t, err)
	defer func() { must(t, server.Shutdown(t.Context())) }()
	for _, path := range []string{"/orrery", "//orrery/worlds", "/orrery//worlds", "/orrery/walls/1", "/orrery/x/../worlds"} {
		answer := httptest.NewRecorder()
		http.StripPrefix("/game", server).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/game"+path, nil))
		if location := answer.Header().Get("Location"); strings.HasPrefix(location, "/") {
			t.Errorf("%s is redirected to %s", path, location)
		}
	}
}
