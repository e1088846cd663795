package httpapi

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// CheckOrigins refuses a list of allowed origins that has anything else in it.
func CheckOrigins(origins []string) error {
	for _, origin := range origins {
		u, err := url.Parse(strings.TrimSuffix(origin, "/"))
		isOrigin := err == nil && u.Scheme != "" && u.Host != "" && u.Path == ""
		if origin != "*" && !isOrigin {
			return fmt.Errorf("%q is not an origin; write a scheme and a host, "+
				"as in https://example.com or http://localhost:5173", origin)
		}
	}
	return nil
}

// checkOrigin refuses a page of an origin that is not allowed, and reports false.
func (h *Handler) checkOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if h.allows(origin, r.Host) {
		return true
	}
	h.Log.Limited(slog.LevelWarn, "refused a page of another origin; allow it with --origin", "",
		"origin", fmt.Sprintf("%.200s", origin))
	http.Error(w, "pages of this origin may not connect", http.StatusForbidden)
	return false
}

// allowCrossOrigin lets a page of an allowed origin read the answer.
func (h *Handler) allowCrossOrigin(w http.ResponseWriter, r *http.Request) {
	w.Header().Add("Vary", "Origin")
	if origin := r.Header.Get("Origin"); origin != "" && h.allows(origin, r.Host) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
}

// allows lets in a client that sends no origin, since that is no browser, and so no other site's page.
func (h *Handler) allows(origin, host string) bool {
	return origin == "" || slices.Contains(h.Origins, "*") || h.trusts(origin, host)
}

// trusts reports whether an origin is the server's own, another node's, or one that the operator named.
func (h *Handler) trusts(origin, host string) bool {
	isNamed := slices.ContainsFunc(h.Origins, func(allowed string) bool {
		return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
	if isNamed || h.Cluster.IsNodeOrigin(origin) {
		return true
	}
	page, err := url.Parse(origin)
	return err == nil && page.Host != "" && strings.EqualFold(page.Host, host)
}
