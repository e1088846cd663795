package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/linksim"
)

const udpOff = "off"

// LinkFlag is the flag with which serve simulates a network.
type LinkFlag struct {
	Link *linksim.Network `help:"Simulate a network: a round trip and the loss each way, as in 150ms,5%, or with jitter 150ms,20ms,5%." placeholder:"150ms,5%"`
}

// UDPFlag says where serve listens for WebTransport.
type UDPFlag struct {
	UDP string `name:"udp" help:"Address for WebTransport, or off for WebSocket alone. The default is that of --addr." placeholder:"ADDR"`
}

// serveUDP starts WebTransport. If it cannot listen on the page's own port, the server goes on
// without it. If it cannot listen on an address that --udp gave, that is an error.
func (f UDPFlag) serveUDP(
	ctx context.Context, game Server, page net.Addr, link *linksim.Network, tlsConfig *tls.Config, log *slog.Logger,
) error {
	if link != nil {
		log.Warn("simulating a bad network for every client", "link", link.String())
	}
	address := f.UDP
	switch address {
	case udpOff:
		return nil
	case "":
		address = page.String()
	}
	// On most machines, quic-go would otherwise print a warning about the kernel's buffer sizes at
	// each start, and not through the log.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	socket, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	if err == nil {
		socket = link.PacketConn(socket)
		err = game.ServeWebTransport(socket, tlsConfig)
		if err != nil {
			err = errors.Join(err, socket.Close())
		}
	}
	if err != nil && f.UDP != "" {
		return fmt.Errorf("%w; --udp takes a host and a port, as in :7778, or %s", err, udpOff)
	}
	if err != nil {
		log.Warn("serving WebSocket alone, since WebTransport cannot listen; "+
			"choose another address with --udp", "error", err)
	}
	return nil
}

// devOrigins returns the origins of the page that orrery dev serves. They must be allowed
// explicitly, because that page is on another port than WebTransport.
func devOrigins(address string) (origins []string) {
	if page, err := url.Parse(address); err == nil && page.Port() != "" {
		for _, host := range []string{"localhost", "127.0.0.1", "::1"} {
			origins = append(origins, page.Scheme+"://"+net.JoinHostPort(host, page.Port()))
		}
	}
	return origins
}

// simulate routes a client's sockets through a simulated network, if there is one.
func simulate(link *linksim.Network, options client.Options) client.Options {
	if link != nil {
		options.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: link.DialContext}}
		options.ListenUDP = func() (net.PacketConn, error) {
			socket, err := net.ListenUDP("udp", nil)
			if err != nil {
				return nil, err
			}
			return link.PacketConn(socket), nil
		}
	}
	return options
}
