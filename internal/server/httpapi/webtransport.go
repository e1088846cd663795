package httpapi

import (
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
)

// udpEndpoint is what a server knows of its WebTransport.
type udpEndpoint struct {
	endpoint atomic.Pointer[transport.Endpoint] // It is nil if there is none.
	tcpPort  atomic.Int32                       // The port at which a client last asked for the offer.
}

// OfferWebTransport has clients told of an endpoint.
func (h *Handler) OfferWebTransport(endpoint *transport.Endpoint) { h.udp.endpoint.Store(endpoint) }

// LocateWebTransport returns how the client that made a request can reach the endpoint, or nil if it
// cannot.
func (h *Handler) LocateWebTransport(r *http.Request) *wire.Endpoint {
	endpoint, err := h.udp.offer(r)
	if err != nil {
		h.Log.Limited(slog.LevelError, "WebTransport could not be offered", "", "error", err)
		return nil
	}
	return endpoint
}

// WebTransportHashes returns the hashes that a client should now accept, which change every few days.
func (h *Handler) WebTransportHashes() ([][]byte, error) { return h.udp.endpoint.Load().Hashes() }

// ConnectOverUDP answers a request that has come to that endpoint.
func (h *Handler) ConnectOverUDP(w http.ResponseWriter, r *http.Request) {
	r.Host = h.udp.pageHost(r)
	h.connect(w, r)
}

func (h *Handler) describeWebTransport(w http.ResponseWriter, r *http.Request) {
	h.allowCrossOrigin(w, r)
	w.Header().Set("Cache-Control", "no-store")
	o, err := h.udp.offer(r)
	switch {
	case err != nil:
		h.Log.Limited(slog.LevelError, "WebTransport could not be offered", "", "error", err)
		http.Error(w, "WebTransport cannot be offered; the server's log says why", http.StatusInternalServerError)
	case o == nil:
		w.WriteHeader(http.StatusNoContent) // A 404 would show as an error in a browser's console.
	default:
		writeJSON(w, o)
	}
}

// offer returns nil if there is no WebTransport that the client could reach.
func (u *udpEndpoint) offer(r *http.Request) (*wire.Endpoint, error) {
	endpoint := u.endpoint.Load()
	if endpoint == nil {
		return nil, nil
	}
	hashes, err := endpoint.Hashes()
	o := &wire.Endpoint{Hashes: hashes}
	udp, isUDP := endpoint.Addr().(*net.UDPAddr)
	if err != nil || !isUDP {
		return o, err
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	proxied := r.Header.Get("X-Forwarded-For") != ""
	clientIsLocal := host == "localhost" || net.ParseIP(host).IsLoopback()
	if proxied && udp.IP.IsLoopback() && !clientIsLocal {
		return nil, nil
	}
	tcp, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if tcp != nil {
		u.tcpPort.Store(int32(tcp.Port))
	}
	if proxied || tcp == nil || tcp.Port != udp.Port {
		o.Port = udp.Port
	}
	// Over UDP, Chromium tries only the first of localhost's two addresses.
	if host == "localhost" && hashes != nil && udp.IP.IsLoopback() {
		o.Host, _ = strings.CutSuffix(udp.String(), ":"+strconv.Itoa(udp.Port))
	}
	return o, nil
}

// pageHost undoes what an offer did to a request's host. It returns the origin's host if that is the
// server's own page. Such a page is on the same machine, at the UDP port's number, at the TCP port, or
// at the default port, where a proxy would be.
func (u *udpEndpoint) pageHost(r *http.Request) string {
	page, err := url.Parse(r.Header.Get("Origin"))
	if err != nil {
		return r.Host
	}
	asked := &url.URL{Host: r.Host}
	bothLocal := page.Hostname() == "localhost" && net.ParseIP(asked.Hostname()).IsLoopback()
	sameMachine := page.Hostname() == asked.Hostname() || bothLocal
	ownPorts := []string{asked.Port(), strconv.Itoa(int(u.tcpPort.Load())), ""}
	if sameMachine && slices.Contains(ownPorts, page.Port()) {
		return page.Host
	}
	return r.Host
}
