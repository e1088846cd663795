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

// placeholderPage is served while no build is running.
const placeholderPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>orrery dev</title>
<p style="font: 16px system-ui, sans-serif; margin: 2em">This page will load by itself once the game is running.</p>
`

// state is the state of the running game. Its exported fields are sent to open pages, and page.js
// explains them.
type state struct {
	Page    string `json:"page"`
	Run     int    `json:"run"`
	Problem string `json:"problem"`
	Detail  string `json:"detail"`

	game     *url.URL // The address of the running build, or nil if there is none.
	swapping bool
}

// devProxy is the HTTP handler that browsers talk to.
type devProxy struct {
	mu       sync.Mutex
	state    state
	outdated chan struct{} // This is closed when the state next changes.
}

func newDevProxy() *devProxy { return &devProxy{outdated: make(chan struct{})} }

func (f *devProxy) update(change func(*state)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.state)
	close(f.outdated)
	f.outdated = make(chan struct{})
}

func (f *devProxy) current() (state, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state, f.outdated
}

// stateAfterSwap returns the state, first waiting for any swap in progress to end.
func (f *devProxy) stateAfterSwap(ctx context.Context) state {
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

func (f *devProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/orrery/dev/page.js":
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(pageScript)
	case "/orrery/dev/state":
		f.streamState(w, r)
	default:
		forward(w, r, f.stateAfterSwap(r.Context()))
	}
}

// streamState sends a page the state whenever it changes. It uses a WebSocket, because a game is
// tried in many tabs and six event streams would use up a browser's connections. Accept refuses
// other sites' pages, so they cannot read the game's errors.
func (f *devProxy) streamState(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx := socket.CloseRead(r.Context())
	for ctx.Err() == nil {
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

// forward passes a request on to the running build, and adds dev's script to an HTML page.
func forward(w http.ResponseWriter, r *http.Request, s state) {
	wantsHTML := r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
	isPage := wantsHTML && !strings.HasPrefix(r.URL.Path, "/orrery/")
	unavailable := func(w http.ResponseWriter, _ *http.Request, _ error) {
		if !isPage {
			http.Error(w, "the game is not running", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, placeholderPage+scriptTag(state{Run: s.Run}))
	}
	if s.game == nil {
		unavailable(w, r, nil)
		return
	}
	proxy := httputil.ReverseProxy{ErrorHandler: unavailable, Rewrite: func(pr *httputil.ProxyRequest) {
		pr.SetURL(s.game)
		pr.SetXForwarded()
		pr.Out.Host = pr.In.Host
		if isPage { // Adding the script needs the page's whole text, uncompressed.
			for _, name := range []string{
				"Accept-Encoding", "If-None-Match", "If-Modified-Since", "Range",
			} {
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
	return fmt.Sprintf(`<script src="/orrery/dev/page.js" data-page="%s" data-run="%d"></script>`,
		s.Page, s.Run)
}

// addScript appends the script tag to an HTML page. A browser moves it into the body.
func addScript(response *http.Response, s state) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	text = append(text, scriptTag(s)...)
	response.Body = io.NopCloser(bytes.NewReader(text))
	response.ContentLength = int64(len(text))
	response.Header.Set("Content-Length", strconv.Itoa(len(text)))
	response.Header.Set("Cache-Control", "no-store")
	response.Header.Del("ETag")
	return err
}
