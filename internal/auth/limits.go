package auth

import (
	"maps"
	"net/netip"
	"time"
)

const (
	maxConnections = 256 // from one address

	// maxRemembered is over twice the addresses that allLogins can admit while addressLogins refills, so a sweep at this
	// size frees at least half.
	maxRemembered = 1 << 16
)

var (
	addressLogins = rate{every: time.Second / 10, burst: 100}
	allLogins     = rate{every: time.Second / 2000, burst: 10_000}
)

// rate is a token bucket's rule. A bucket's whole state is the time at which it is full again.
type rate struct {
	every time.Duration
	burst int
}

func (r rate) take(full, now time.Time) (next time.Time, ok bool) {
	if full.Before(now) {
		full = now
	}
	next = full.Add(r.every)
	return next, next.Sub(now) <= r.every*time.Duration(r.burst)
}

// Limits bounds connections and logins. It has no clock and no lock. Its errors are *Refusal, with Retry set, and what
// it refuses uses up nothing.
type Limits struct {
	open   map[netip.Addr]int       // never 0
	logins map[netip.Addr]time.Time // buckets; one that is missing is full
	all    time.Time                // a bucket
}

// NewLimits returns limits of which nothing is used.
func NewLimits() *Limits {
	return &Limits{open: map[netip.Addr]int{}, logins: map[netip.Addr]time.Time{}}
}

// sourceOf returns the address that is counted for addr, if any is.
func sourceOf(addr netip.Addr) (source netip.Addr, counted bool) {
	if addr = addr.Unmap(); !addr.IsValid() || addr.IsLoopback() {
		return netip.Addr{}, false
	}
	if addr.Is6() { // one subscriber has a whole /64
		addr = netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr, true
}

// Connect counts a connection, or refuses it. Each that it counts needs one Disconnect.
func (l *Limits) Connect(addr netip.Addr) error {
	source, counted := sourceOf(addr)
	if l.open[source] >= maxConnections {
		return trouble(tooManyConnections, nil)
	}
	if counted {
		l.open[source]++
	}
	return nil
}

// Disconnect undoes a Connect.
func (l *Limits) Disconnect(addr netip.Addr) {
	if source, _ := sourceOf(addr); l.open[source] > 1 {
		l.open[source]--
	} else {
		delete(l.open, source)
	}
}

// Login counts an attempt to log in, or refuses it.
func (l *Limits) Login(addr netip.Addr, now time.Time) error {
	source, counted := sourceOf(addr)
	own, ok := addressLogins.take(l.logins[source], now)
	if !ok {
		return trouble(tooManyLogins, nil)
	}
	all, ok := allLogins.take(l.all, now)
	if !ok {
		return trouble(serverBusy, nil)
	}
	if l.all = all; counted {
		l.logins[source] = own
	}
	if len(l.logins) >= maxRemembered {
		l.Sweep(now)
	}
	return nil
}

// Sweep forgets the addresses that have been quiet. It changes no answer, and memory is bounded without it.
func (l *Limits) Sweep(now time.Time) {
	maps.DeleteFunc(l.logins, func(_ netip.Addr, full time.Time) bool { return !full.After(now) })
}
