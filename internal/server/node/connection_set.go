package node

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
)

// connectionSet holds the open connections, and the limits on them. It has a lock of its own, so that
// the socket loop never waits for the directory's.
type connectionSet struct {
	mu      sync.Mutex
	open    map[*connection]struct{}
	limiter *auth.Limiter // Its options never change, and may be read without the lock.
	// guestChecks limits the tokens that pages ask about. It has the limits of logins, but its own
	// counts, so that a page's question does not use up its login.
	guestChecks *auth.Limiter
	drops       []drop // What the directory has yet to be told, in order. A connection has two at most.
}

// drop is the end of a connection. The goodbye is nil if its socket ended by itself.
type drop struct {
	conn    *session.Conn
	goodbye *wire.Goodbye
}

func (s *connectionSet) init(limits auth.LimitOptions) {
	s.open = map[*connection]struct{}{}
	s.limiter = auth.NewLimiter(limits)
	s.guestChecks = auth.NewLimiter(limits)
}

// checkFull returns an error if the server has its most connections.
func (s *connectionSet) checkFull() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := s.limiter.MaxConnections; len(s.open) >= limit {
		return fmt.Errorf("the server has its most connections, %d", limit)
	}
	return nil
}

// reserve counts a connection against its address. It is undone by unreserve, or by add and remove.
func (s *connectionSet) reserve(from netip.Addr) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limiter.Connect(from)
}

func (s *connectionSet) unreserve(from netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limiter.Disconnect(from)
}

func (s *connectionSet) add(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[c] = struct{}{}
}

func (s *connectionSet) remove(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, c)
	s.limiter.Disconnect(c.from)
}

// countLogin counts an attempt to log in, or refuses it.
func (s *connectionSet) countLogin(from netip.Addr) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limiter.Login(from, time.Now())
}

// countGuestChecks counts the tokens that a page asks about, or refuses them.
func (s *connectionSet) countGuestChecks(from netip.Addr, tokens int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.guestChecks.Logins(tokens, from, time.Now())
}

func (s *connectionSet) sweep(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limiter.Sweep(now)
	s.guestChecks.Sweep(now)
}

func (s *connectionSet) all() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(make([]*connection, 0, len(s.open)), maps.Keys(s.open))
}

// dropSoon has another goroutine tell the directory that a connection has ended.
func (n *Node) dropSoon(c *connection, goodbye *wire.Goodbye) {
	s := &n.connections
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.drops) == 0 { // Otherwise a goroutine is already on its way.
		go n.Directory.Do(n.applyDrops)
	}
	s.drops = append(s.drops, drop{c.conn, goodbye})
}

// applyDrops carries out the drops that wait. The directory's lock is held. A login calls it too, so
// that it never overtakes the end of the connection that it replaces.
func (n *Node) applyDrops() {
	s := &n.connections
	s.mu.Lock()
	drops := s.drops
	s.drops = nil
	s.mu.Unlock()
	for _, d := range drops {
		n.Directory.Drop(d.conn, d.goodbye)
	}
}

// dropNow is dropSoon for a goroutine that may wait for the directory.
func (n *Node) dropNow(c *connection, goodbye *wire.Goodbye) {
	n.Directory.Do(func() {
		n.applyDrops()
		n.Directory.Drop(c.conn, goodbye)
	})
}

func (n *Node) dropAll(goodbye *wire.Goodbye) {
	open := n.connections.all()
	n.Directory.Do(n.applyDrops) // These may be of connections that are no longer in the set.
	for _, c := range open {
		n.dropNow(c, goodbye)
	}
}
