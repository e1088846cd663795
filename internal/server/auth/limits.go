package auth

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"time"
)

const (
	// maxRemembered is over twice the addresses whose buckets allLogins can keep from being full, so a sweep at this size
	// frees at least half.
	maxRemembered = 1 << 17
	maxLimit      = 1_000_000
)

var allLogins = bucketRule{every: time.Second / 2000, burst: 10_000}

// LimitOptions is orrery.Limits.
type LimitOptions struct {
	MaxConnections        int
	ConnectionsPerAddress int
	LoginsPerAddress      int
}

// Check refuses a bound that is out of range.
func (b LimitOptions) Check() error {
	if min(b.MaxConnections, b.ConnectionsPerAddress, b.LoginsPerAddress) < 0 || max(b.MaxConnections, b.ConnectionsPerAddress, b.LoginsPerAddress) > maxLimit {
		return errors.New("--max-connections, --connections-per-address and --logins-per-address, like Options.Limits, take numbers from 1 to 1000000")
	}
	return nil
}

// withDefaults leaves room for a campus behind one address, and for a whole game behind a load balancer that nobody named.
func (b LimitOptions) withDefaults() LimitOptions {
	return LimitOptions{
		MaxConnections:        cmp.Or(b.MaxConnections, 50_000),
		ConnectionsPerAddress: cmp.Or(b.ConnectionsPerAddress, 4096),
		LoginsPerAddress:      cmp.Or(b.LoginsPerAddress, 50),
	}
}

// ErrAddressLimit is the cause of a refusal that is for one address's limit, and not for the whole server's.
var ErrAddressLimit = errors.New("an address has reached its limit")

// bucketRule is a token bucket's rule. A bucket's whole state is the time at which it is full again.
type bucketRule struct {
	every time.Duration
	burst int
}

func (r bucketRule) take(full, now time.Time) (next time.Time, ok bool) {
	if full.Before(now) {
		full = now
	}
	next = full.Add(r.every)
	return next, next.Sub(now) <= r.every*time.Duration(r.burst)
}

// Limiter bounds connections and logins. It has no clock and no lock. Its errors are *Refusal, with Retry set, and what
// it refuses uses up nothing.
type Limiter struct {
	LimitOptions  // None is 0, and none changes.
	addressLogins bucketRule

	open   map[netip.Addr]int       // never 0
	logins map[netip.Addr]time.Time // buckets; one that is missing is full
	all    time.Time                // a bucket
}

// NewLimiter returns limits of which nothing is used.
func NewLimiter(options LimitOptions) *Limiter {
	options = options.withDefaults()
	return &Limiter{
		LimitOptions: options, open: map[netip.Addr]int{}, logins: map[netip.Addr]time.Time{},
		addressLogins: bucketRule{every: time.Second / time.Duration(options.LoginsPerAddress), burst: options.ConnectionsPerAddress},
	}
}

// sourceOf returns the address that is counted for addr, if any is.
func sourceOf(addr netip.Addr) (source netip.Addr, counted bool) {
	addr = addr.Unmap()
	if !addr.IsValid() || addr.IsLoopback() {
		return netip.Addr{}, false
	}
	if addr.Is6() { // one subscriber has a whole /64
		addr = netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr, true
}

// Connect counts a connection, or refuses it. Each that it counts needs one Disconnect.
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
func (l *Limiter) Login(addr netip.Addr, now time.Time) error {
	source, counted := sourceOf(addr)
	own, ok := l.addressLogins.take(l.logins[source], now)
	if !ok {
		return refuseForNow(tooManyLogins, ErrAddressLimit)
	}
	all, ok := allLogins.take(l.all, now)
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

// Sweep forgets the addresses that have been quiet. It changes no answer, and memory is bounded without it.
func (l *Limiter) Sweep(now time.Time) {
	maps.DeleteFunc(l.logins, func(_ netip.Addr, full time.Time) bool { return !full.After(now) })
}
