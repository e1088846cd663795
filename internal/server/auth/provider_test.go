package auth

import (
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
)

type signer struct {
	id     string
	method jwt.SigningMethod
	key    crypto.Signer
}

func newSigner(id string) signer {
	_, key, _ := ed25519.GenerateKey(nil)
	return signer{id, jwt.SigningMethodEdDSA, key}
}

func (s signer) token() string { return signed(s.method, s.key, s.id, nil) }

func (s signer) jwk() string {
	jwk, err := jwkset.NewJWKFromKey(s.key.Public(), jwkset.JWKOptions{
		Metadata: jwkset.JWKMetadataOptions{KID: s.id, ALG: jwkset.ALG(s.method.Alg())},
	})
	if err != nil {
		panic(err)
	}
	text, err := json.Marshal(jwk.Marshal())
	if err != nil {
		panic(err)
	}
	return string(text)
}

// provider is a JWKS server on loopback, and an authority that follows it by a clock of the test's.
type provider struct {
	server
	handler atomic.Pointer[http.HandlerFunc]
	fetches atomic.Int32
	elapsed atomic.Int64
}

func startProvider(t *testing.T, jwks ...string) *provider {
	p := &provider{}
	p.publish(jwks...)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		(*p.handler.Load())(w, r)
	}))
	t.Cleanup(web.Close)
	p.server = start(t, Config{JWKSURL: web.URL + "/keys?password=hunter2"})
	p.accounts.(*jwtVerifier).keys.now = func() time.Time { return time.Unix(0, p.elapsed.Load()) }
	return p
}

func (p *provider) serve(handler http.HandlerFunc) { p.handler.Store(&handler) }

func (p *provider) publish(jwks ...string) { p.serve(keysPage(jwks...)) }

func (p *provider) pass(d time.Duration) { p.elapsed.Add(int64(d)) }

func keysPage(jwks ...string) http.HandlerFunc {
	return page(`{"keys":[` + strings.Join(jwks, ",") + `]}`)
}

func page(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}
