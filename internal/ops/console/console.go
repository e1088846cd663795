// Package console is the operator's side of a server: the guard of the admin token, the calls behind it, and the page
// that makes them.
//
// The token travels only as a bearer, which a browser never adds by itself. So another site's page has nothing to ride
// on, and since no answer allows another origin, it can read nothing either.
package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/orrery/orrery/internal/ops/logging"
)

// Root is where the console is served, and API where its calls are.
const (
	Root = "/orrery/admin/"
	API  = Root + "api/"
)

// Console serves Root, and whatever else is put behind its token.
type Console struct {
	token   [sha256.Size]byte // hashed, so that a comparison does not tell its length
	guarded *http.ServeMux
	page    http.Handler
	log     *logging.Log
}

// minToken is the fewest characters in a token. Wrong ones are not slowed down, so it must be too long to guess.
const minToken = 16

// CheckToken refuses a token that a header cannot carry, or that could be guessed. An empty one means no console.
func CheckToken(token string) error {
	if strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return errors.New("the admin token must be printable ASCII with no spaces, since it is sent in a header")
	}
	if token != "" && len(token) < minToken {
		return fmt.Errorf("the admin token is short enough to guess; use %d or more random characters, as from `openssl rand -hex 16`", minToken)
	}
	return nil
}

// New makes a console. The token is not empty.
func New(token string, log *logging.Log) *Console {
	c := &Console{token: sha256.Sum256([]byte(token)), guarded: http.NewServeMux(), log: log}
	c.Handle("GET "+Root+"pprof/{profile...}", http.HandlerFunc(serveProfile))
	return c
}

// Handle puts a route behind the token. The pattern is an [http.ServeMux]'s, as in "POST " + API + "drain".
func (c *Console) Handle(pattern string, handler http.Handler) { c.guarded.Handle(pattern, handler) }

// ServeHTTP takes paths with or without their first slash.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/"+strings.TrimPrefix(r.URL.Path, "/"), ""
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	if c.page != nil && isPage(r.URL.Path) {
		c.page.ServeHTTP(w, r)
		return
	}
	if !c.admits(r) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="orrery"`)
		http.Error(w, "this needs the server's admin token, in the header `Authorization: Bearer TOKEN`", http.StatusUnauthorized)
		return
	}
	c.guarded.ServeHTTP(w, r)
}

// headers keep the page out of other sites' frames and windows, and have the browser refuse to read any text as HTML.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

func (c *Console) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return false
	}
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	if subtle.ConstantTimeCompare(given[:], c.token[:]) != 1 {
		c.log.Limited(slog.LevelWarn, "refused a wrong admin token", "", "from", r.RemoteAddr)
		return false
	}
	return true
}
