package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// ServeHTTP takes paths with or without their first slash, since http.StripPrefix leaves either.
func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := strings.TrimPrefix(r.URL.Path, "/"); {
	case path == "healthz":
		serveCheck(w, n.unhealthy(), "ok")
	case path == "readyz":
		serveCheck(w, n.unready(), "ready")
	case path == "metrics", path == "orrery/admin", strings.HasPrefix(path, "orrery/admin/"):
		n.serveAdmin(w, r)
	case path == "orrery/connect":
		n.connect(w, r)
	case path == "orrery/webtransport":
		n.offerWebTransport(w, r)
	case path == guestPath:
		n.serveGuestToken(w, r)
	case path == "orrery/worlds":
		n.listWorlds(w, r)
	case strings.HasPrefix(path, wallsPath):
		n.serveWalls(w, r, path[len(wallsPath):])
	case strings.HasPrefix(path, "orrery/"):
		http.NotFound(w, r)
	default:
		n.config.Page.ServeHTTP(w, r)
	}
}

// checkOrigin refuses a page of an origin that is not allowed, and reports false.
func (n *Node) checkOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if n.allows(origin, r.Host) {
		return true
	}
	n.log.Limited(slog.LevelWarn, "refused a page of another origin; allow it with --origin", "", "origin", fmt.Sprintf("%.200s", origin))
	http.Error(w, "pages of this origin may not connect", http.StatusForbidden)
	return false
}

func (n *Node) connect(w http.ResponseWriter, r *http.Request) {
	if !n.checkOrigin(w, r) {
		return
	}
	peer := peerOf(r)
	if status, err := n.admit(peer); err != nil {
		n.countRefusal(wire.Busy, err.Error())
		http.Error(w, err.Error(), status)
		return
	}
	accepted := false
	_ = n.transport.Upgrade(w, r, func(socket transport.Conn) transport.Receiver { // it answers a bad request itself
		accepted = true
		return n.accept(socket, peer)
	})
	if !accepted {
		n.locked(func() { n.limits.Disconnect(peer) })
	}
}

// peerOf takes an address without a port too, which is what a proxy's middleware often leaves. What has no address has
// no limit of its own.
func peerOf(r *http.Request) netip.Addr {
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		return peer.Addr()
	}
	peer, _ := netip.ParseAddr(r.RemoteAddr)
	return peer
}

func (n *Node) admit(from netip.Addr) (status int, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if most := n.limits.MaxConnections; len(n.connections) >= most {
		n.log.Limited(slog.LevelWarn, "refused a connection, since the server is full; raise --max-connections", "", "address", from, "limit", most)
		return http.StatusServiceUnavailable, fmt.Errorf("the server has its most connections, %d", most)
	}
	if err := n.limits.Connect(from); err != nil {
		n.logAddressLimit("connection", from, "--connections-per-address", n.limits.ConnectionsPerAddress)
		return http.StatusTooManyRequests, err
	}
	return http.StatusOK, nil
}

// maxListed is the most worlds in the list that clients get.
const maxListed = 1000

func (n *Node) listings() (listings []players.Listing) {
	n.locked(func() { listings = n.directory.Listings() })
	return foremost(listings)
}

// foremost puts the worlds that have room first, and of those the fullest.
func foremost(listings []players.Listing) []players.Listing {
	rank := func(l players.Listing) int {
		if l.MaxPlayers > 0 && l.Players >= l.MaxPlayers {
			return 1
		}
		return -l.Players
	}
	slices.SortFunc(listings, func(a, b players.Listing) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
	})
	return listings[:min(len(listings), maxListed)]
}

func (n *Node) listWorlds(w http.ResponseWriter, r *http.Request) {
	listings := n.listings()
	if n.cluster != nil {
		listings = foremost(n.cluster.withOthers(listings))
	}
	n.share(w, r)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(listings)
}

// share lets a page of an allowed origin read the answer.
func (n *Node) share(w http.ResponseWriter, r *http.Request) {
	w.Header().Add("Vary", "Origin")
	if origin := r.Header.Get("Origin"); origin != "" && n.allows(origin, r.Host) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
}

// allows lets in what sends no origin, since that is no browser and so cannot be another site's page.
func (n *Node) allows(origin, host string) bool {
	return origin == "" || slices.Contains(n.config.Origins, "*") || n.trusts(origin, host)
}

// trusts reports whether an origin is the server's own, or one that the operator has named.
func (n *Node) trusts(origin, host string) bool {
	if n.cluster != nil && n.cluster.allows(origin) || slices.ContainsFunc(n.config.Origins, func(allowed string) bool {
		return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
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
