package node

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/net/chooser"
	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
)

// minDirectClients is how many clients for each core may always have their whole connection on
// WebTransport. So few are not why a server is saturated.
const minDirectClients = 100

// datagramPolicy is the node's side of choosing who gets datagrams.
type datagramPolicy struct {
	chooser chooser.Chooser // Only the node's clock uses it.
	tickets sync.Map        // It holds each *offer that has not been taken up, by its ticket.
	// full says that the server has no CPU for another client that connects by WebTransport.
	full atomic.Bool
}

// datagramChoice is the part of a connection that decides whether it has a datagram path.
type datagramChoice struct {
	endpoint *wire.Endpoint // It is nil unless the client is on a WebSocket and could reach one.
	accepted atomic.Bool    // The hello said that the client takes offers.

	// Only the node's clock uses these.
	link  chooser.Link
	offer *offer // It is nil unless the link is granted datagrams.
}

// processUsage returns a function that reads the process's CPU time, and the cores that it may use.
// proc is the folder of the proc file system.
func processUsage(proc string) func() chooser.Usage {
	quota := findCPUQuota(proc)
	return func() chooser.Usage {
		cores := min(float64(runtime.GOMAXPROCS(0)), quota.cores())
		return chooser.Usage{CPU: processCPUTime(), Cores: cores}
	}
}

// chooseTransports shows the chooser what has happened on each link, and makes and withdraws offers
// as it decides.
func (n *Node) chooseTransports(connections []*connection) {
	now := time.Now()
	var candidates []*connection
	var links []*chooser.Link
	direct := 0
	for _, c := range connections {
		if _, ok := c.socket.(transport.DatagramConn); ok {
			direct++
		} else if c.choice.endpoint != nil && c.choice.accepted.Load() && c.conn.Welcomed() {
			c.observeLink(now)
			candidates = append(candidates, c)
			links = append(links, &c.choice.link)
		}
	}

	policy := &n.datagrams
	usage := n.config.CPUUsage()
	policy.chooser.Round(now, usage, links)
	policy.full.Store(policy.chooser.Saturated() && float64(direct) >= minDirectClients*usage.Cores)

	for _, c := range candidates {
		choice := &c.choice
		granted := choice.link.Granted()
		switch {
		case granted && choice.offer == nil:
			choice.offer = c.makeOffer(now)
		case !granted && choice.offer != nil:
			choice.offer.withdraw()
			choice.offer = nil
		}
	}
}

func (c *connection) observeLink(now time.Time) {
	seen := &c.choice.link.Observed
	seen.RoundTrip, seen.Stalled = c.conn.ObserveLink()
	if offer := c.choice.offer; offer != nil {
		seen.LostPacket, seen.Failed = offer.observe(now)
	}
}
