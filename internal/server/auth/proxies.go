package auth

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Proxies lists the addresses whose X-Forwarded-For headers are trusted.
type Proxies []netip.Prefix

// ParseProxies parses addresses, and ranges in CIDR notation.
func ParseProxies(names []string) (proxies Proxies, err error) {
	for _, name := range names {
		prefix, err := netip.ParsePrefix(name)
		if addr, addrErr := netip.ParseAddr(name); addrErr == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil || prefix.Addr().Is4In6() {
			return nil, fmt.Errorf("%q does not name a proxy; "+
				"write an address or a range, as in 127.0.0.1 or 10.0.0.0/8", name)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// Client returns the address that a request came from, given its peer and its X-Forwarded-For
// headers. ok is false if the peer is not a trusted proxy.
//
// Each proxy appends its own peer to the header. So the header is read from the end, and only as
// far as trusted proxies wrote it. The rest is whatever the client chose to send.
func (p Proxies) Client(peer string, forwardedFor []string) (client netip.Addr, ok bool) {
	client = addressIn(peer)
	if !p.has(client) {
		return client, false
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwardedFor, ","), ",")) {
		next := addressIn(strings.TrimSpace(hop))
		if !p.has(client) || !next.IsValid() {
			break
		}
		client = next
	}
	return client, true
}

func (p Proxies) has(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// addressIn parses an address with or without a port. It returns zero if the text is not one.
func addressIn(text string) netip.Addr {
	addr, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}
