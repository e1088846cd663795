package node

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// ServeHTTP takes paths with or without their first slash, since http.StripPrefix leaves either.
func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := strings.TrimPrefix(r.URL.Path, "/"); {
	case path == "healthz":
		if n.life.Err() != nil {
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "ok\n")
	case path == "orrery/connect":
		n.connect(w, r)
	case strings.HasPrefix(path, "orrery/"):
		http.NotFound(w, r)
	default:
		n.config.Page.ServeHTTP(w, r)
	}
}

func (n *Node) connect(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); !n.allows(origin, r.Host) {
		n.log.Limited(slog.LevelWarn, "refused a page of another origin; allow it with --origin", "", "origin", fmt.Sprintf("%.200s", origin))
		http.Error(w, "pages of this origin may not connect", http.StatusForbidden)
		return
	}
	n.mu.Lock()
	full := len(n.connections) >= maxConnections
	n.mu.Unlock()
	if full {
		http.Error(w, fmt.Sprintf("the server has its most connections, %d", maxConnections), http.StatusServiceUnavailable)
		return
	}
	_ = n.transport.Upgrade(w, r, n.accept) // it has answered the request itself
}

// allows lets in what sends no origin, since that is no browser and so cannot be another site's page.
func (n *Node) allows(origin, host string) bool {
	if origin == "" || slices.ContainsFunc(n.config.Origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	}) {
		return true
	}
	page, err := url.Parse(origin)
	return err == nil && page.Host != "" && strings.EqualFold(page.Host, host)
}

func checkOrigins(origins []string) error {
	for _, origin := range origins {
		u, err := url.Parse(strings.TrimSuffix(origin, "/"))
		if origin != "*" && (err != nil || u.Scheme == "" || u.Host == "" || u.Path != "") {
			return fmt.Errorf("%q is not an origin; write a scheme and a host, as in https://example.com or http://localhost:5173", origin)
		}
	}
	return nil
}
