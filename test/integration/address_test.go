package integration_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
)

// fakeAddresses returns a function that sets where the connections that follow seem to come from.
func (s *stage) fakeAddresses() (comeFrom func(address string)) {
	var from atomic.Value
	s.mount = func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.RemoteAddr = from.Load().(string)
			h.ServeHTTP(w, r)
		})
	}
	return func(address string) { from.Store(address) }
}

func TestCrowdBehindOneAddressAllGetsInAtOnce(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stage) {
		s.fakeAddresses()("192.0.2.1:1")
		for i := range 300 {
			s.join("pupil", fmt.Sprint(i))
		}
	})
}

func TestFullServerSaysWhichFlagToRaise(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.options.Limits.MaxConnections = 1
		s.join("ann", "")
		if _, err := s.tryJoin("bob", ""); err == nil {
			t.Error("a second player got in")
		}
		s.log.await(t, "--max-connections", "limit=1")
	})
}

func TestOneAddressHasOnlyItsConnectionsUnlessItIsLoopback(t *testing.T) {
	for address, limited := range map[string]bool{"192.0.2.1:1": true, "2001:db8::1": true, "127.0.0.1:1": false} {
		onFakeClock(t, func(t *testing.T, s *stage) {
			s.options.Limits.ConnectionsPerAddress = 20
			comeFrom := s.fakeAddresses()
			comeFrom(address)
			first := s.dial()
			for range 19 {
				s.dial()
			}
			_, err := s.tryJoin("one too many", "")
			wantEqual(t, fmt.Sprint(address, " is refused: ", err), err != nil, limited)
			if limited {
				s.log.await(t, "--connections-per-address", "address="+strings.TrimSuffix(address, ".1:1"), "limit=20")
			}
			comeFrom("192.0.2.2:1")
			s.join("a neighbour", "")
			comeFrom(address)
			first.drop()
			pass(time.Second)
			s.join("the next", "")
		})
	}
}

func TestRequestThatIsNoWebSocketUsesUpNoConnection(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.fakeAddresses()("192.0.2.1:1")
		s.options.Limits.ConnectionsPerAddress = 20
		s.start()
		for range 20 {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/orrery/connect", nil)
			must(t, err)
			response, err := s.http.Do(request)
			must(t, err)
			must(t, response.Body.Close())
		}
		wantEqual(t, "in the world", names(s.join("ann", "").View()), "ann")
	})
}

func TestOneAddressHasABurstOfLoginsUnlessItIsLoopback(t *testing.T) {
	busy, forged := client.Error{Code: "busy", Reason: "from this address", Retry: true}, client.Error{Code: "token"}
	for address, want := range map[string]client.Error{"192.0.2.1:1": busy, "[::1]:1": forged} {
		onFakeClock(t, func(t *testing.T, s *stage) {
			s.fakeAddresses()(address)
			s.options.Limits = orrery.Limits{ConnectionsPerAddress: 100, LoginsPerAddress: 10}
			login := func() error { _, err := s.connectWith(s.rules, client.Options{Token: "guessed"}); return err }
			for range 100 {
				wantError(t, login(), forged)
			}
			wantError(t, login(), want)
			if want == busy {
				s.log.await(t, "--logins-per-address", "address=192.0.2.1", "limit=10")
			}
			pass(100 * time.Millisecond)
			wantError(t, login(), forged)
		})
	}
}
