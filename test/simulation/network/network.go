// Package network is TCP, UDP and a NATS server in memory, with the faults of real ones. It is for package clockwork's
// runtime, where a goroutine runs until it waits, and so has no locks.
package network

import (
	"math/rand/v2"
	"net/netip"
	"time"
)

// retransmission is how much later a lost TCP segment comes.
const retransmission = 200 * time.Millisecond

// Network joins hosts.
type Network struct {
	// Sent is told of all that is written to a socket.
	Sent func(from, to *Host, data []byte)
	// Note is told each time that a fault takes effect.
	Note func(fault string)

	hosts map[netip.Addr]*Host
	cuts  map[[2]netip.Addr]time.Time // until when nothing gets from the one to the other
}

// Host is a machine's side of the network, from its start to its death. Its fields may be changed at any time.
type Host struct {
	Addr  netip.Addr
	Delay time.Duration // each way, and up to twice that
	Loss  float64       // the chance that a packet is lost. As many datagrams are late, and as many doubled.

	network   *Network
	dead      bool
	lastPort  uint16
	listeners map[uint16]*listener
	sockets   map[uint16]*socket
	conns     []*conn
}

// New makes an empty network.
func New(sent func(from, to *Host, data []byte), note func(string)) *Network {
	return &Network{Sent: sent, Note: note, hosts: map[netip.Addr]*Host{}, cuts: map[[2]netip.Addr]time.Time{}}
}

// Add starts a host. If another had the address, its peers now find that their connections are gone.
func (n *Network) Add(address string) *Host {
	h := &Host{
		Addr: netip.MustParseAddr(address), Delay: time.Millisecond,
		network: n, lastPort: 10_000, listeners: map[uint16]*listener{}, sockets: map[uint16]*socket{},
	}
	if old := n.hosts[h.Addr]; old != nil {
		old.Kill()
	}
	n.hosts[h.Addr] = h
	return h
}

// CutTo has nothing get from h to another host for a time, or to any if that is nil. Datagrams are lost, and streams wait.
func (h *Host) CutTo(to *Host, d time.Duration) { h.network.cut(h, to, d) }

// CutFrom is CutTo the other way.
func (h *Host) CutFrom(from *Host, d time.Duration) { h.network.cut(from, h, d) }

func (n *Network) cut(from, to *Host, d time.Duration) {
	var way [2]netip.Addr
	for i, h := range []*Host{from, to} {
		if h != nil {
			way[i] = h.Addr
		}
	}
	n.cuts[way] = later(n.cuts[way], time.Now().Add(d))
}

// Reset breaks the host's TCP connections. Both ends are told, and what was on its way is lost.
func (h *Host) Reset() {
	for _, c := range h.conns {
		c.reset()
	}
	h.conns = nil
}

// Kill ends the host's process: its connections are reset, and new ones refused.
func (h *Host) Kill() {
	h.Reset()
	clear(h.listeners)
	clear(h.sockets)
}

// Unplug has the host go silent for good, and nobody is told.
func (h *Host) Unplug() { h.dead = true }

func (h *Host) nextPort() netip.AddrPort {
	h.lastPort++
	return netip.AddrPortFrom(h.Addr, h.lastPort)
}

// openAt returns when the way to another host is next open.
func (h *Host) openAt(to *Host) time.Time {
	at := time.Now()
	for _, way := range [][2]netip.Addr{{h.Addr, to.Addr}, {h.Addr, {}}, {{}, to.Addr}} {
		at = later(at, h.network.cuts[way])
	}
	return at
}

func (h *Host) latency(to *Host) time.Duration {
	delay := max(h.Delay, to.Delay)
	return delay + rand.N(delay)
}

func (h *Host) unlucky(to *Host, fault string) bool {
	if rand.Float64() >= max(h.Loss, to.Loss) {
		return false
	}
	h.network.Note(fault)
	return true
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// signal wakes whoever waits for something to change.
type signal struct{ changed chan struct{} }

func (s *signal) raise() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// wait returns when the signal is raised, or at the first of the times that is not zero.
func (s *signal) wait(times ...time.Time) {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	if first.IsZero() {
		<-s.changed
		return
	}
	select {
	case <-s.changed:
	case <-time.After(time.Until(first)):
	}
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }
