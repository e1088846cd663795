package auth

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
)

var oldKey, newKey = newSigner("old"), newSigner("new")

func TestEachSortOfKeyWorksOnlyWithItsOwnAlgorithm(t *testing.T) {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	rs, ps, es := signer{"rs", jwt.SigningMethodRS256, rsaKey}, signer{"ps", jwt.SigningMethodPS256, rsaKey}, signer{"es", jwt.SigningMethodES256, ecKey}
	p := startProvider(t, rs.jwk(), ps.jwk(), strings.Replace(es.jwk(), `"alg":"ES256",`, "", 1), oldKey.jwk())
	for _, s := range []signer{rs, ps, es, oldKey} {
		expect(t, p.admits(s.token(), "").Player, "account:ann")
	}
	p.refuses(signed(ps.method, rsaKey, "rs", nil), wrongAlgorithm, false)
	p.refuses(signed(rs.method, rsaKey, "es", nil), wrongAlgorithm, false)
	p.refuses(signed(jwt.SigningMethodHS256, []byte(oldKey.key.Public().(ed25519.PublicKey)), "old", nil), wrongAlgorithm, false)
	p.refuses(signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "old", nil), unsigned, false)
	p.refuses(newSigner("old").token(), forged, false)
}

func TestKeysThatAreNotForSignaturesArePassedOver(t *testing.T) {
	p := startProvider(t, `{"kty":"future"}`, `7`, `{"kty":"oct","kid":"shared","k":"c3Nz"}`,
		strings.Replace(newKey.jwk(), "{", `{"use":"enc",`, 1), oldKey.jwk())
	p.refuses(newKey.token(), unknownKey, false)
	p.refuses(signed(jwt.SigningMethodHS256, []byte("sss"), "shared", nil), wrongAlgorithm, false)
	p.admits(oldKey.token(), "")
}

func TestANewKeyIsFetchedButNotMoreOftenThanThePause(t *testing.T) {
	p := startProvider(t, oldKey.jwk())
	p.admits(oldKey.token(), "")
	p.publish(oldKey.jwk(), newKey.jwk())
	p.refuses(newKey.token(), unknownKey, true)
	expect(t, p.fetches.Load(), 1)
	p.pass(fetchPause)
	p.admits(newKey.token(), "")
}

func TestAKeyWithNoIdIsRotatedToo(t *testing.T) {
	first, second := newSigner(""), newSigner("")
	p := startProvider(t, oldKey.jwk(), first.jwk())
	p.admits(first.token(), "")
	p.publish(second.jwk())
	p.pass(fetchPause)
	p.admits(second.token(), "")
}

func TestARemovedKeyStopsWorking(t *testing.T) {
	p := startProvider(t, oldKey.jwk())
	p.admits(oldKey.token(), "")
	p.publish()
	p.pass(keysFresh - 1)
	p.admits(oldKey.token(), "")
	p.pass(1)
	p.refuses(oldKey.token(), unknownKey, false)
}

func TestACrowdOfLoginsSharesOneFetch(t *testing.T) {
	p := startProvider(t)
	var started, ended sync.WaitGroup
	started.Add(50)
	p.serve(func(w http.ResponseWriter, r *http.Request) { started.Wait(); keysPage(oldKey.jwk())(w, r) })
	for range 50 {
		ended.Go(func() {
			token := oldKey.token()
			started.Done()
			if _, err := p.Identify(t.Context(), token, ""); err != nil {
				t.Error(err)
			}
		})
	}
	ended.Wait()
	expect(t, p.fetches.Load(), 1)
}

func TestKnownKeysOutlastAnOutageForAWhile(t *testing.T) {
	p := startProvider(t, oldKey.jwk())
	p.admits(oldKey.token(), "")
	p.serve(http.NotFound)
	p.pass(keysFresh)
	p.admits(oldKey.token(), "")
	p.refuses(newKey.token(), accountsDown, true)
	p.pass(keysUsable)
	p.refuses(oldKey.token(), accountsDown, true)
	p.publish(oldKey.jwk())
	p.pass(fetchPause)
	p.admits(oldKey.token(), "")
}

func TestABadAnswerIsWorthARetryAndIsLoggedWithoutTheURL(t *testing.T) {
	for words, handler := range map[string]http.HandlerFunc{
		"404":               http.NotFound,
		"302":               http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP,
		"not serve a key":   page(`{"issuer":"login"}`),
		"longer than 1 MiB": keysPage(oldKey.jwk() + strings.Repeat(" ", maxJWKS)),
		"fetching JWKSURL":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		p := startProvider(t)
		p.serve(handler)
		cause := p.causeOf(oldKey.token(), accountsDown, true)
		mentions(t, cause, words)
		expect(t, strings.Contains(cause.Error(), "hunter2"), false)
		p.admits("", "")
	}
}

func TestAURLThatHangsHoldsNeitherALoginThatGivesUpNorClose(t *testing.T) {
	p := startProvider(t)
	ctx, giveUp := context.WithCancel(t.Context())
	p.serve(func(_ http.ResponseWriter, r *http.Request) { giveUp(); <-r.Context().Done() })
	_, err := p.Identify(ctx, oldKey.token(), "")
	mentions(t, err, accountsDown)
	p.Close()
	mentions(t, p.causeOf(oldKey.token(), accountsDown, true), "canceled")
}
