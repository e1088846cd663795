package auth

import (
	"net/netip"
	"testing"
	"time"
)

// The addresses are only counted; nothing connects to them.
var (
	home  = netip.MustParseAddr("192.0.2.1")
	epoch = time.Unix(1e9, 0)
)

// admitted counts the calls that succeed, of 20,000.
func admitted(call func(netip.Addr, time.Time) error, addr netip.Addr, now time.Time) (count int) {
	for range 20_000 {
		if call(addr, now) == nil {
			count++
		}
	}
	return count
}

func connecting(l *Limiter) func(netip.Addr, time.Time) error {
	return func(addr netip.Addr, _ time.Time) error { return l.Connect(addr) }
}

func TestAClosedConnectionMakesRoomForOne(t *testing.T) {
	l := NewLimiter(LimitOptions{})
	expect(t, admitted(connecting(l), home, epoch), 4096)
	l.Disconnect(home)
	l.Sweep(epoch.Add(time.Hour))
	expect(t, admitted(connecting(l), home, epoch), 1)
	for range 5000 {
		l.Disconnect(home)
	}
	expect(t, len(l.open), 0)
}

func TestAnAddressGetsABurstAndThenItsLoginsASecond(t *testing.T) {
	l := NewLimiter(LimitOptions{ConnectionsPerAddress: 100, LoginsPerAddress: 10})
	expect(t, admitted(l.Login, home, epoch), 100)
	l.Sweep(epoch.Add(time.Second))
	expect(t, admitted(l.Login, home, epoch.Add(time.Second)), 10)
	expect(t, admitted(l.Login, home.Next(), epoch.Add(time.Second)), 100)
	l.Sweep(epoch.Add(11 * time.Second))
	expect(t, len(l.logins), 0)
}

func TestOneSubscribersAddressesCountAsOne(t *testing.T) {
	l := NewLimiter(LimitOptions{})
	for _, c := range []struct {
		addr string
		want int
	}{
		{"192.0.2.1", 4096}, {"::ffff:192.0.2.1", 0}, {"::ffff:192.0.2.2", 4096},
		{"2001:db8::1", 4096}, {"2001:db8::ffff:0:0:1%eth0", 0}, {"2001:db8:0:1::1", 4096},
	} {
		expect(t, admitted(connecting(l), netip.MustParseAddr(c.addr), epoch), c.want)
	}
}

func TestLoopbackMeetsOnlyTheLimitOnAllLogins(t *testing.T) {
	for _, addr := range []netip.Addr{{}, netip.IPv6Loopback(), netip.MustParseAddr("::ffff:127.0.0.2")} {
		l := NewLimiter(LimitOptions{})
		expect(t, admitted(connecting(l), addr, epoch), 20_000)
		expect(t, admitted(l.Login, addr, epoch), 10_000)
		expect(t, admitted(l.Login, home, epoch), 0)
		expect(t, admitted(l.Login, addr, epoch.Add(time.Second)), 2000)
	}
}

func TestEndlessAddressesTakeBoundedMemory(t *testing.T) {
	l, addr := NewLimiter(LimitOptions{}), netip.MustParseAddr("10.0.0.0")
	for i := range 2 * maxRemembered {
		addr = addr.Next()
		must(t, l.Login(addr, epoch.Add(time.Duration(i)*time.Millisecond)))
	}
	expect(t, len(l.logins) < maxRemembered, true)
}
