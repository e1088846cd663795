package dev

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/coder/websocket"
)

func TestScriptIsAddedToTheGamesPagesAlone(t *testing.T) {
	game := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".txt") {
			w.Header().Set("Content-Type", "text/html")
		}
		_, _ = io.WriteString(w, "for "+r.Host)
	}))
	defer game.Close()
	f := newDevProxy()
	f.state.game, _ = url.Parse(game.URL)
	for path, want := range map[string]bool{"/": true, "/more/": true, "/notes.txt": false, "/orrery/admin/": false} {
		request, answer := httptest.NewRequest(http.MethodGet, "http://localhost:1234"+path, nil), httptest.NewRecorder()
		request.Header.Set("Accept", "text/html,*/*")
		f.ServeHTTP(answer, request)
		if got := answer.Body.String(); !strings.HasPrefix(got, "for localhost:1234") || strings.Contains(got, "<script") != want {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestRequestWaitsOutASwap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, got := newDevProxy(), make(chan state, 1)
		f.update(func(s *state) { s.swapping = true })
		go func() { got <- f.stateAfterSwap(t.Context()) }()
		synctest.Wait()
		f.update(func(s *state) { s.swapping, s.Run = false, 2 })
		if s := <-got; s.Run != 2 {
			t.Errorf("it went on with %+v", s)
		}
	})
}

func TestAnotherSitesPageIsToldNoErrors(t *testing.T) {
	server := httptest.NewServer(newDevProxy())
	defer server.Close()
	_, response, err := websocket.Dial(t.Context(), server.URL+"/orrery/dev/state",
		&websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://example.com"}}})
	if response == nil || response.StatusCode != http.StatusForbidden {
		t.Errorf("got %v", err)
	}
}

func TestFailureOutputIsBoundedAndLacksTheToken(t *testing.T) {
	var output tail
	_, _ = io.WriteString(&output, strings.Repeat("noise\n", maxTail)+"console #"+adminToken+"\npanic: bang\n")
	if got := output.String(); len(got) > maxTail || !strings.HasSuffix(got, "noise\npanic: bang") {
		t.Errorf("got %d bytes that end in %q", len(got), got[len(got)-60:])
	}
}
