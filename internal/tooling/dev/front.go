package dev

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

//go:embed page.js
var pageScript []byte

const standIn = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>orrery dev</title>
<p style="font: 16px system-ui, sans-serif; margin: 2em">This page will load by itself once the game is running.</p>
`

// state is how things stand. Pages are sent what is exported, as page.js describes.
type state struct {
	Page    string `json:"page"`
	Run     int    `json:"run"`
	Problem string `json:"problem"`
	Detail  string `json:"detail"`

	game     *url.URL // or nil, while none runs
	swapping bool
}

// front is what browsers talk to.
type front struct {
	mu       sync.Mutex
	state    state
	outdated chan struct{} // closed when the state next changes
}

func newFront() *front { return &front{outdated: make(chan struct{})} }

func (f *front) update(change func(*state)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.state)
	close(f.outdated)
	f.outdated = make(chan struct{})
}

func (f *front) current() (state, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state, f.outdated
}

// settled waits out a swap.
func (f *front) settled(ctx context.Context) state {
	for {
		s, outdated := f.current()
		if !s.swapping {
			return s
		}
		select {
		case <-outdated:
		case <-ctx.Done():
			return state{}
		}
	}
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/orrery/dev/page.js":
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(pageScript)
	case "/orrery/dev/state":
		f.tell(w, r)
	default:
		forward(w, r, f.settled(r.Context()))
	}
}

// tell uses a WebSocket, since six event streams would use up a browser's connections, and a game is tried in many tabs.
// Accept refuses other sites' pages, which have no business with the game's errors.
func (f *front) tell(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for ctx := socket.CloseRead(r.Context()); ctx.Err() == nil; {
		s, outdated := f.current()
		if wsjson.Write(ctx, socket, s) != nil {
			return
		}
		select {
		case <-outdated:
		case <-ctx.Done():
		}
	}
}

func forward(w http.ResponseWriter, r *http.Request, s state) {
	isPage := r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/orrery/")
	unavailable := func(w http.ResponseWriter, _ *http.Request, _ error) {
		if !isPage {
			http.Error(w, "the game is not running", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, standIn+scriptTag(state{Run: s.Run}))
	}
	if s.game == nil {
		unavailable(w, r, nil)
		return
	}
	proxy := httputil.ReverseProxy{ErrorHandler: unavailable, Rewrite: func(pr *httputil.ProxyRequest) {
		pr.SetURL(s.game)
		pr.SetXForwarded()
		pr.Out.Host = pr.In.Host
		if isPage { // the script is added to the whole of its text
			for _, name := range []string{"Accept-Encoding", "If-None-Match", "If-Modified-Since", "Range"} {
				pr.Out.Header.Del(name)
			}
		}
	}}
	if isPage {
		proxy.ModifyResponse = func(response *http.Response) error { return addScript(response, s) }
	}
	proxy.ServeHTTP(w, r)
}

func scriptTag(s state) string {
	return fmt.Sprintf(`<script src="/orrery/dev/page.js" data-page="%s" data-run="%d"></script>`, s.Page, s.Run)
}

// addScript puts the tag after the end of a page, from where a browser moves it into the body.
func addScript(response *http.Response, s state) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	text = append(text, scriptTag(s)...)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(text)), int64(len(text))
	response.Header.Set("Content-Length", strconv.Itoa(len(text)))
	response.Header.Set("Cache-Control", "no-store")
	response.Header.Del("ETag")
	return err
}
