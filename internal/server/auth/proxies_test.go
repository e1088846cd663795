package auth_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/server/auth"
)

func TestForwardedAddressIsBelievedOnlyAsFarAsNamedProxiesWroteIt(t *testing.T) {
	proxies, err := auth.ParseProxies([]string{"127.0.0.1", "10.0.0.0/8", "2001:db8:1::/48"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ peer, headers, want string }{
		{"192.0.2.1:5", "192.0.2.9", "192.0.2.1"},
		{"127.0.0.2:5", "192.0.2.9", "127.0.0.2"},
		{"127.0.0.1:5", "", "127.0.0.1"},
		{"127.0.0.1:5", "192.0.2.9", "192.0.2.9"},
		{"[::ffff:127.0.0.1]:5", "::ffff:192.0.2.9", "192.0.2.9"},
		{"127.0.0.1:5", "127.0.0.1, 192.0.2.8, 192.0.2.9", "192.0.2.9"},
		{"127.0.0.1:5", "192.0.2.8,192.0.2.9, 10.1.2.3", "192.0.2.9"},
		{"127.0.0.1:5", "192.0.2.8\n192.0.2.9\n10.1.2.3", "192.0.2.9"},
		{"127.0.0.1:5", "nonsense, 192.0.2.9:4000", "192.0.2.9"},
		{"10.0.0.1:5", "192.0.2.9, unknown", "10.0.0.1"},
		{"[2001:db8:1::1%eth0]:5", "[2001:db8:2::1]:4000", "2001:db8:2::1"},
	} {
		if got, _ := proxies.Client(c.peer, strings.Split(c.headers, "\n")); got.String() != c.want {
			t.Errorf("%q from %s: got %v, want %s", c.headers, c.peer, got, c.want)
		}
	}
}

func TestProxyThatIsNoAddressIsRefused(t *testing.T) {
	for _, name := range []string{"", "localhost", "127.0.0.1:80", "10.0.0.0/33", "::ffff:10.0.0.0/104"} {
		if _, err := auth.ParseProxies([]string{name}); err == nil || !strings.Contains(err.Error(), "10.0.0.0/8") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
