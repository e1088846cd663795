package orrery

import (
	"log/slog"
	"net/http"
	"net/netip"
	"sync"

	"github.com/orrery/orrery/internal/server/auth"
)

// forwarding gives a request that came through a named proxy its client's address, before any route sees it.
type forwarding struct {
	proxies auth.Proxies
	log     *slog.Logger
	warning sync.Once
}

func (f *forwarding) resolve(r *http.Request) *http.Request {
	forwardedFor := r.Header.Values("X-Forwarded-For")
	if len(forwardedFor) == 0 {
		return r
	}
	client, named := f.proxies.Client(r.RemoteAddr, forwardedFor)
	if !named {
		if client.IsLoopback() || client.IsPrivate() { // Anyone can send the header, but only a proxy is likely to be near.
			f.warning.Do(func() {
				const message = "a forwarded address was ignored; if this is your proxy, name it with --trusted-proxy"
				f.log.Warn(message, "from", client)
			})
		}
		return r
	}
	r = r.WithContext(r.Context()) // A handler may not change the request that it was given.
	r.RemoteAddr = netip.AddrPortFrom(client, 0).String()
	return r
}
