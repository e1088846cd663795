package node

import (
	"crypto/tls"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/orrery/orrery/internal/net/transport"
)

// udpSide is what a node knows of its WebTransport.
type udpSide struct {
	endpoint atomic.Pointer[transport.Endpoint] // nil if there is none
	tcpPort  atomic.Int32                       // at which the last offer was asked for
}

// offer tells a client how to reach WebTransport. What it leaves out is as for the page, which is right behind anything
// that maps both protocols of a port.
type offer struct {
	Host   string   `json:"host,omitempty"` // as in a URL
	Port   int      `json:"port,omitempty"`
	Hashes [][]byte `json:"hashes,omitempty"`
}

// ServeWebTransport takes connections on a UDP socket until Shutdown. With no secure, the certificate is self-made.
func (n *Node) ServeWebTransport(socket net.PacketConn, secure *tls.Config) error {
	endpoint, err := n.transport.Listen(socket, secure, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = n.udp.pageHost(r)
		n.connect(w, r)
	}))
	if err == nil {
		n.udp.endpoint.Store(endpoint)
	}
	return err
}

func (n *Node) offerWebTransport(w http.ResponseWriter, r *http.Request) {
	n.share(w, r)
	w.Header().Set("Cache-Control", "no-store")
	o, err := n.udp.offer(r)
	switch {
	case err != nil:
		n.log.Limited(slog.LevelError, "WebTransport could not be offered", "", "error", err)
		http.Error(w, "WebTransport cannot be offered; the server's log says why", http.StatusInternalServerError)
	case o == nil:
		w.WriteHeader(http.StatusNoContent) // a 404 would show as an error in a browser's console
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(o)
	}
}

// offer is nil if there is no WebTransport that the client could reach.
func (u *udpSide) offer(r *http.Request) (*offer, error) {
	endpoint := u.endpoint.Load()
	if endpoint == nil {
		return nil, nil
	}
	hashes, err := endpoint.Hashes()
	udp, known := endpoint.Addr().(*net.UDPAddr)
	o := &offer{Hashes: hashes}
	if err != nil || !known {
		return o, err
	}
	host, proxied := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("X-Forwarded-For") != ""
	if proxied && udp.IP.IsLoopback() && host != "localhost" && !net.ParseIP(host).IsLoopback() {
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

// pageHost undoes what an offer did to a request's host: it returns the origin's, if that is the server's own page. Such
// a page is on the same machine, at the UDP port's number, the TCP port, or the default port, where a proxy would be.
func (u *udpSide) pageHost(r *http.Request) string {
	page, err := url.Parse(r.Header.Get("Origin"))
	if err != nil {
		return r.Host
	}
	asked := &url.URL{Host: r.Host}
	sameHost := page.Hostname() == asked.Hostname() || page.Hostname() == "localhost" && net.ParseIP(asked.Hostname()).IsLoopback()
	if port := page.Port(); sameHost && (port == asked.Port() || port == strconv.Itoa(int(u.tcpPort.Load())) || port == "") {
		return page.Host
	}
	return r.Host
}
