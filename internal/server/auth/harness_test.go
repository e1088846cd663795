package auth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"go.uber.org/goleak"

	"github.com/orrery/orrery/internal/storage/store/memory"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	guestKey = []byte(strings.Repeat("k", 32))
	secret   = []byte(strings.Repeat("s", 32))
)

// server is an authority under test.
type server struct {
	*Authenticator
	t *testing.T
}

// filled gives a configuration what every test needs and few care about.
func filled(config Config) Config {
	config.Game, config.Key = "chess", guestKey
	if config.Store == nil {
		config.Store = memory.New()
	}
	if config.hasJWTs() {
		config.Issuer, config.Audience = "login", "chess"
	}
	return config
}

func start(t *testing.T, config Config) server {
	t.Helper()
	a, err := New(filled(config))
	must(t, err)
	t.Cleanup(a.Close)
	return server{a, t}
}

// Identify is Admit with no seat to give.
func (a *Authenticator) Identify(ctx context.Context, token, guestToken string) (id Identity, err error) {
	err = a.Admit(ctx, token, guestToken, func(found Identity) { id = found })
	return id, err
}

func (s server) admits(token, guestToken string) Identity {
	s.t.Helper()
	id, err := s.Identify(s.t.Context(), token, guestToken)
	must(s.t, err)
	return id
}

func (s server) refuses(token, reason string, retry bool) {
	s.t.Helper()
	_ = s.causeOf(token, reason, retry)
}

// causeOf is refuses for a test that reads the log.
func (s server) causeOf(token, reason string, retry bool) error {
	s.t.Helper()
	id, err := s.Identify(s.t.Context(), token, "")
	refusal, _ := errors.AsType[*Refusal](err)
	if refusal == nil || refusal.Reason != reason || refusal.Retry != retry || id != (Identity{}) {
		s.t.Fatalf("got %+v and %#v, want %q with retry %t", id, err, reason, retry)
	}
	if token != "" && strings.Contains(fmt.Sprint(refusal.Cause), token) {
		s.t.Fatalf("the cause quotes the token: %v", refusal.Cause)
	}
	return refusal.Cause
}

// signed makes a valid token of ann's, but for the changes. A nil removes a claim.
func signed(method jwt.SigningMethod, key any, id string, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "ann", "iss": "login", "aud": "chess", "exp": in(time.Hour)}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(method, claims)
	if id != "" {
		token.Header["kid"] = id
	}
	text, err := token.SignedString(key)
	if err != nil {
		panic(err)
	}
	return text
}

func with(claim string, value any) string {
	return signed(jwt.SigningMethodHS256, secret, "", jwt.MapClaims{claim: value})
}

func tokenOf(subject string) string { return with("sub", subject) }

func in(d time.Duration) int64 { return time.Now().Add(d).Unix() }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func mentions(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}
