package auth

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"time"
)

const (
	// maxRemembered is the number of login buckets at which full ones are swept away. allLogins
	// keeps fewer than half this many from being full, so each sweep frees at least half.
	maxRemembered = 1 << 17
	maxLimit      = 1_000_000
)

// allLogins limits the logins of all addresses together.
var allLogins = bucketRule{every: time.Second / 2000, burst: 10_000}

// LimitOptions mirrors orrery.Limits. A zero field means the default.
type LimitOptions struct {
	MaxConnections        int
	ConnectionsPerAddress int
	LoginsPerAddress      int
}

// Check returns an error if a limit is out of range.
func (b LimitOptions) Check() error {
	lowest := min(b.MaxConnections, b.ConnectionsPerAddress, b.LoginsPerAddress)
	highest := max(b.MaxConnections, b.ConnectionsPerAddress, b.LoginsPerAddress)
	if lowest < 0 || highest > maxLimit {
		return errors.New("--max-connections, --connections-per-address and --logins-per-address, " +
			"like Options.Limits, take numbers from 1 to 1000000")
	}
	return nil
}

// withDefaults fills in the zero fields. The defaults leave room for a campus behind one address,
// and for a whole game behind a load balancer that is not configured as a proxy.
func (b LimitOptions) withDefaults() LimitOptions {
	return LimitOptions{
		MaxConnections:        cmp.Or(b.MaxConnections, 50_000),
		ConnectionsPerAddress: cmp.Or(b.ConnectionsPerAddress, 4096),
		LoginsPerAddress:      cmp.Or(b.LoginsPerAddress, 50),
	}
}

// ErrAddressLimit is the Cause of a refusal when one address has reached its limit, as opposed to
// the whole server.
var ErrAddressLimit = errors.New("an address has reached its limit")

// bucketRule is the rate and the size of a token bucket. A bucket's only state is the time at which
// it will be full again.
type bucketRule struct {
	every time.Duration
	burst int
}

// take takes tokens from the bucket that is full at the given time. It returns the bucket's new
// state, and whether there was at least one token. Those that were lacking are owed, so that a
// request for more than the burst is possible too.
func (r bucketRule) take(count int, full, now time.Time) (next time.Time, ok bool) {
	if full.Before(now) {
		full = now
	}
	next = full.Add(r.every * time.Duration(count))
	return next, full.Sub(now) <= r.every*time.Duration(r.burst-1)
}

// Limiter limits connections and logins. It reads no clock, and is not safe for concurrent use. Its
// errors are of type *Refusal, with Retry set. A refused attempt uses up nothing.
type Limiter struct {
	LimitOptions  // These have their defaults filled in, and never change.
	addressLogins bucketRule

	open   map[netip.Addr]int       // Open connections by address. No entry is 0.
	logins map[netip.Addr]time.Time // A bucket for each address. A missing one is full.
	all    time.Time                // The bucket for allLogins.
}

// NewLimiter returns a Limiter that has counted nothing yet.
func NewLimiter(options LimitOptions) *Limiter {
	options = options.withDefaults()
	return &Limiter{
		LimitOptions: options,
		addressLogins: bucketRule{
			every: time.Second / time.Duration(options.LoginsPerAddress),
			burst: options.ConnectionsPerAddress,
		},
		open:   map[netip.Addr]int{},
		logins: map[netip.Addr]time.Time{},
	}
}

// sourceOf returns the key that an address is counted under. Loopback addresses are not counted.
func sourceOf(addr netip.Addr) (source netip.Addr, counted bool) {
	addr = addr.Unmap()
	if !addr.IsValid() || addr.IsLoopback() {
		return netip.Addr{}, false
	}
	if addr.Is6() { // One subscriber has a whole /64.
		addr = netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr, true
}

// Connect counts a connection, or refuses it. Each successful call needs one Disconnect.
func (l *Limiter) Connect(addr netip.Addr) error {
	source, counted := sourceOf(addr)
	if l.open[source] >= l.ConnectionsPerAddress {
		return refuseForNow(tooManyConnections, ErrAddressLimit)
	}
	if counted {
		l.open[source]++
	}
	return nil
}

// Disconnect undoes a Connect.
func (l *Limiter) Disconnect(addr netip.Addr) {
	if source, _ := sourceOf(addr); l.open[source] > 1 {
		l.open[source]--
	} else {
		delete(l.open, source)
	}
}

// Login counts an attempt to log in, or refuses it.
func (l *Limiter) Login(addr netip.Addr, now time.Time) error { return l.Logins(1, addr, now) }

// Logins counts a request that is as much work as several logins, or refuses it.
func (l *Limiter) Logins(count int, addr netip.Addr, now time.Time) error {
	source, counted := sourceOf(addr)
	own, ok := l.addressLogins.take(count, l.logins[source], now)
	if !ok {
		return refuseForNow(tooManyLogins, ErrAddressLimit)
	}
	all, ok := allLogins.take(count, l.all, now)
	if !ok {
		return refuseForNow(serverBusy, nil)
	}
	l.all = all
	if counted {
		l.logins[source] = own
	}
	if len(l.logins) >= maxRemembered {
		l.Sweep(now)
	}
	return nil
}

// Sweep forgets the addresses whose buckets are full. It only frees memory sooner: it changes no
// decision, and memory is bounded without it.
func (l *Limiter) Sweep(now time.Time) {
	maps.DeleteFunc(l.logins, func(_ netip.Addr, full time.Time) bool { return !full.After(now) })
}
