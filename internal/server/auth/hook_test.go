package auth

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func hooked(t *testing.T, authenticate func(token string) (string, error)) server {
	return start(t, Config{Authenticate: func(_ context.Context, token string) (string, error) { return authenticate(token) }})
}

func TestAuthenticateNamesAccountsAndNeverSeesAGuest(t *testing.T) {
	s := hooked(t, func(token string) (string, error) { return strings.ToUpper(token), nil })
	expect(t, s.admits("ann", ""), Identity{Player: "account:ANN"})
	guest := s.admits("", "")
	expect(t, s.admits(guest.Token, "").Player, guest.Player)
}

func TestAuthenticatesRefusalReachesThePlayerWithoutTheToken(t *testing.T) {
	s := hooked(t, func(token string) (string, error) {
		return "ann", fmt.Errorf("in db-1: %w", refuse(token+" is banned"))
	})
	s.refuses("session-1234", "[token] is banned", false)
	s = hooked(t, func(string) (string, error) { return "", refuse("!" + strings.Repeat("é", 1000)) })
	s.refuses("session-1234", "!"+strings.Repeat("é", 249), false)
}

func TestABadIdFromAuthenticateIsRefusedAndLogged(t *testing.T) {
	for _, id := range []string{"", "\xff", strings.Repeat("x", 121)} {
		s := hooked(t, func(string) (string, error) { return id, nil })
		mentions(t, s.causeOf("session-1234", badSubject, false), "account's id")
	}
}

func TestAPanicInAuthenticateCostsOneLogin(t *testing.T) {
	s := hooked(t, func(token string) (string, error) { panic("cannot parse " + token) })
	mentions(t, s.causeOf("session-1234", serverFault, true), "hook_test.go")
	s = hooked(t, func(string) (string, error) { runtime.Goexit(); return "", nil })
	s.refuses("session-1234", serverFault, true)
}

func TestATimeOutInAuthenticateIsWorthARetry(t *testing.T) {
	s := hooked(t, func(token string) (string, error) { return "", fmt.Errorf("%s: %w", token, context.DeadlineExceeded) })
	s.refuses("session-1234", accountsDown, true)
}

func TestCallsOfAuthenticateThatHangAreGivenUpAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		s := hooked(t, func(string) (string, error) { <-release; return "ann", nil })
		for range maxHookCalls {
			mentions(t, s.causeOf("session-1234", accountsDown, true), "deadline")
		}
		mentions(t, s.causeOf("session-1234", accountsDown, true), "have not returned")
		close(release)
		synctest.Wait()
		s.admits("session-1234", "")
	})
}

func TestCloseCancelsAuthenticate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, Config{Authenticate: func(ctx context.Context, _ string) (string, error) { <-ctx.Done(); return "", ctx.Err() }})
		time.AfterFunc(time.Second, s.Close)
		mentions(t, s.causeOf("session-1234", accountsDown, true), "canceled")
	})
}
