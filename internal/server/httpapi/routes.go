// Package httpapi is a server's HTTP side: its routes, the checks on a page's origin, and the small
// answers that clients fetch beside their connection. The admin calls are package console's.
package httpapi

import (
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/core"
)

// Config is what the routes are made from.
type Config struct {
	*core.Core
	Authenticator *auth.Authenticator
	// Origins lists the other origins whose pages may connect, or "*".
	Origins []string
	// Page gets every request that is not the engine's.
	Page http.Handler
	// Admin gets the requests for the console and the metrics.
	Admin http.Handler
	// Connect turns a request whose origin is allowed into a connection.
	Connect func(w http.ResponseWriter, r *http.Request, from netip.Addr)
	// LimitGuestChecks returns an error if an address may not have that many tokens checked now.
	LimitGuestChecks func(from netip.Addr, tokens int) error
	// Unhealthy and Unready return what the health checks are to say, or nil if all is well.
	Unhealthy, Unready func() error
}

// Handler answers a server's HTTP requests.
type Handler struct {
	Config
	mux     *http.ServeMux
	udp     udpEndpoint
	listing listingCache
}

// New makes the routes.
func New(config Config) *Handler {
	h := &Handler{Config: config, mux: http.NewServeMux()}
	for pattern, handle := range map[string]http.HandlerFunc{
		"/healthz":             healthCheck(h.Unhealthy, "ok"),
		"/readyz":              healthCheck(h.Unready, "ready"),
		"/metrics":             h.Admin.ServeHTTP,
		"/orrery/admin":        h.Admin.ServeHTTP,
		"/orrery/admin/":       h.Admin.ServeHTTP,
		"/orrery/connect":      h.connect,
		"/orrery/webtransport": h.describeWebTransport,
		"/orrery/worlds":       h.listWorlds,
		guestPath:              h.serveGuestToken,
		wallsPath:              h.serveWalls,
	} {
		h.mux.Handle(pattern, handle)
	}
	return h
}

// routePart returns as much of a path as is clean. The mux would redirect an unclean path, and so lose
// any prefix under which the server is mounted.
func routePart(asked string) string {
	for asked != "/" && path.Clean(asked) != strings.TrimSuffix(asked, "/") {
		asked, _ = path.Split(asked[:len(asked)-1])
	}
	return asked
}

// ServeHTTP takes paths with or without their first slash, since http.StripPrefix leaves either.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rooted := withRootedPath(r)
	asked := rooted.URL.Path
	handler, pattern := h.mux.Handler(&http.Request{Method: r.Method, URL: &url.URL{Path: routePart(asked)}})
	switch {
	case pattern != "" && strings.HasPrefix(asked, pattern): // Otherwise the handler is a redirect.
		handler.ServeHTTP(w, rooted)
	case strings.HasPrefix(asked, "/orrery/"):
		http.NotFound(w, r)
	default:
		h.Page.ServeHTTP(w, r)
	}
}

func withRootedPath(r *http.Request) *http.Request {
	if strings.HasPrefix(r.URL.Path, "/") {
		return r
	}
	r = r.Clone(r.Context())
	r.URL.Path = "/" + r.URL.Path
	r.URL.RawPath = ""
	return r
}

// healthCheck answers with what is wrong, or else with a word.
func healthCheck(check func() error, fine string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, fine+"\n")
	}
}

func (h *Handler) connect(w http.ResponseWriter, r *http.Request) {
	if h.checkOrigin(w, r) {
		h.Connect(w, r, clientAddress(r))
	}
}

// clientAddress takes an address without a port too, which is what a proxy's middleware often leaves.
// It is the zero address if the request has none, and then no limit for each address applies.
func clientAddress(r *http.Request) netip.Addr {
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		return client.Addr()
	}
	client, _ := netip.ParseAddr(r.RemoteAddr)
	return client
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}
