package auth

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/internal/storage/store"
)

func TestAGuestComesBackAsTheSamePlayer(t *testing.T) {
	s := start(t, Config{})
	guest := s.admits("", "")
	expect(t, guest.New && guest.Player != s.admits("", "").Player, true)
	guest.New = false
	expect(t, start(t, Config{}).admits(guest.Token, ""), guest)
}

func TestAGuestOfAnotherServerOrGameIsToldWhich(t *testing.T) {
	s := start(t, Config{Secret: secret})
	token, err := guestTokens{KeyRing{NewKey()}, "chess"}.sign(newGuest())
	must(t, err)
	s.refuses(token, forgedGuest, false)
	token, err = guestTokens{KeyRing{guestKey}, "go"}.sign(newGuest())
	must(t, err)
	s.refuses(token, otherGame, false)
	start(t, Config{}).refuses(tokenOf("ann"), forgedGuest, false)
}

func TestWithNoGuestsOnlyAccountsGetIn(t *testing.T) {
	s := start(t, Config{Secret: secret, NoGuests: true})
	s.refuses("", guestsOff, false)
	s.refuses(start(t, Config{}).admits("", "").Token, guestsOff, false)
	expect(t, s.admits(tokenOf("ann"), ""), Identity{Player: "account:ann"})
}

func TestAnAccountNamedLikeAGuestIsNotThatGuest(t *testing.T) {
	s := start(t, Config{Secret: secret})
	guest := s.admits("", "")
	expect(t, s.admits(tokenOf(guest.Player), "").Player, "account:"+guest.Player)
}

func TestEachFaultOfATokenHasItsOwnReason(t *testing.T) {
	s := start(t, Config{Secret: secret})
	for token, reason := range map[string]string{
		"not a token":                   malformed,
		with("sub", 7):                  malformed,
		strings.Repeat("x", maxToken+1): tooLong,

		signed(jwt.SigningMethodHS256, guestKey, "", nil):                        forged,
		signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil): unsigned,
		newSigner("a").token():  wrongAlgorithm,
		"eyJhbGciOiJYWCJ9.e30.": wrongAlgorithm,

		with("exp", in(-time.Hour)):       expired,
		with("exp", nil):                  noExpiry,
		with("nbf", in(time.Hour)):        notYetValid,
		with("iss", "other"):              otherIssuer,
		with("iss", nil):                  otherIssuer,
		with("aud", []string{"go", "x"}):  otherAudience,
		with("aud", nil):                  otherAudience,
		with("sub", nil):                  badSubject,
		tokenOf("a\x00"):                  badSubject,
		tokenOf("a\xff"):                  badSubject,
		tokenOf(strings.Repeat("x", 121)): badSubject,
	} {
		s.refuses(token, reason, false)
	}
}

func TestTokensAtTheEdgeOfTheRulesGetIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, Config{Secret: secret})
		for _, token := range []string{
			with("exp", in(-29*time.Second)), with("nbf", in(30*time.Second)), with("aud", []string{"go", "chess"}),
			tokenOf(strings.Repeat("é", 60)), signed(jwt.SigningMethodHS384, secret, "", nil), signed(jwt.SigningMethodHS512, secret, "", nil),
		} {
			s.admits(token, "")
		}
		s.refuses(with("exp", in(-30*time.Second)), expired, false)
		s.refuses(with("nbf", in(31*time.Second)), notYetValid, false)
	})
}

func TestAStoreThatIsDownIsWorthARetry(t *testing.T) {
	s := start(t, Config{Secret: secret})
	must(t, s.store.Close())
	expect(t, s.causeOf(s.admits("", "").Token, storeDown, true), store.ErrClosed)
	s.refuses(tokenOf("ann"), storeDown, true)
}

func TestAMistakeInTheConfigurationSaysWhatToFix(t *testing.T) {
	hook := func(context.Context, string) (string, error) { return "", nil }
	noAudience, strayIssuer := filled(Config{Secret: secret}), filled(Config{Authenticate: hook})
	noAudience.Audience, strayIssuer.Issuer = "", "login"
	for words, config := range map[string]Config{
		"a store":                 {},
		"has 31 bytes":            filled(Config{Secret: secret[1:]}),
		"both":                    filled(Config{Secret: secret, JWKSURL: "https://login.example"}),
		"Authenticate replaces":   filled(Config{Secret: secret, Authenticate: hook}),
		"set Issuer and Audience": noAudience,
		"only in JWTs":            strayIssuer,
		"nobody could log in":     filled(Config{NoGuests: true}),
		"must be an https":        filled(Config{JWKSURL: "http://login.example"}),
	} {
		_, err := New(config)
		mentions(t, err, words)
	}
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for url, safe := range map[string]bool{
		"https://login.example/keys": true, "http://127.0.0.1:1/": true, "http://[::1]/": true, "http://localhost:1": true,
		"http://localhost.example/": false, "http://127.0.0.1@login.example/": false, "http://192.0.2.1/": false,
		"ftp://localhost/": false, "https:///keys": false, "login.example": false, "https://a b/": false,
	} {
		if isSafeURL(url) != safe {
			t.Errorf("%s: want %t", url, safe)
		}
	}
}
