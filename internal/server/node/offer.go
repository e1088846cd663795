package node

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
)

const (
	// offerTimeout is how long a client has to open the path that it was offered.
	offerTimeout = 5 * time.Second
	// pathLinger is how long a path stays open after its offer is withdrawn, so that the datagrams
	// that are on their way still arrive.
	pathLinger = time.Second
)

// offer is one attempt to give a connection a datagram path. It lasts from the message that invites
// the client until the message that withdraws it. It is the path's transport.PathReceiver.
type offer struct {
	conn   *connection
	ticket string
	madeAt time.Time

	mu          sync.Mutex      // It is taken before the session's lock.
	path        *transport.Path // It is nil until the client has opened it.
	packetsLost uint64          // The path's count, when it was last observed.
	withdrawn   bool
	unwatch     func() bool // It stops the end of the connection from withdrawing the offer.
}

// meteredPath is a path as a session.DatagramPath.
type meteredPath struct {
	*transport.Path
	traffic *traffic
}

func (p meteredPath) SendDatagram(datagram []byte) {
	p.traffic.sent.Add(int64(len(datagram)))
	p.Path.SendDatagram(datagram)
}

// makeOffer invites the client to open a path.
func (c *connection) makeOffer(now time.Time) *offer {
	o := &offer{conn: c, ticket: rand.Text(), madeAt: now}
	message := wire.Offer{Ticket: o.ticket, Endpoint: *c.choice.endpoint}
	// If no new certificate can be made, the hashes from when the client connected may still do.
	if hashes, err := c.node.http.WebTransportHashes(); err == nil {
		message.Hashes = hashes
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	c.node.datagrams.tickets.Store(o.ticket, o)
	o.unwatch = context.AfterFunc(c.ctx, o.withdraw)
	c.Send(wire.Marshal(&message))
	return o
}

// openPath answers a WebTransport request that has a ticket. A path is part of the connection that
// was offered it, so it does not count against the limits on connections.
func (n *Node) openPath(w http.ResponseWriter, r *http.Request, ticket string) {
	o, ok := n.datagrams.tickets.LoadAndDelete(ticket)
	if !ok {
		http.Error(w, "the ticket is unknown, used or withdrawn", http.StatusForbidden)
		return
	}
	_ = transport.OpenPath(w, r, o.(*offer).accept) // It answers a bad request itself.
}

func (o *offer) accept(path *transport.Path) transport.PathReceiver {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.withdrawn {
		path.Close()
		return o
	}
	o.path = path
	o.conn.conn.UsePath(meteredPath{path, &o.conn.traffic})
	return o
}

// observe reports what has happened to the path since the last call.
func (o *offer) observe(now time.Time) (lostPacket, failed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.withdrawn || o.path == nil {
		return false, o.withdrawn || now.Sub(o.madeAt) >= offerTimeout
	}
	before := o.packetsLost
	o.packetsLost = o.path.PacketsLost()
	return o.packetsLost > before, false
}

// withdraw puts the client's frames back on the stream, and tells it so. Only the first call counts.
func (o *offer) withdraw() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.withdrawn {
		return
	}
	o.withdrawn = true
	o.unwatch()
	c := o.conn
	c.node.datagrams.tickets.Delete(o.ticket)
	if o.path != nil {
		c.conn.UsePath(nil)
		time.AfterFunc(pathLinger, o.path.Close)
	}
	c.Send(wire.Marshal(&wire.Offer{}))
}

// ReceiveDatagram implements transport.PathReceiver.
func (o *offer) ReceiveDatagram(datagram []byte) { o.conn.ReceiveDatagram(datagram) }

// Closed implements transport.PathReceiver.
func (o *offer) Closed(cause error) {
	o.conn.node.countViolation(cause)
	o.withdraw()
}
