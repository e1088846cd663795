// Package console serves the operator's side of a server: the admin calls, the token that guards
// them, and the page that makes them.
//
// The token is only accepted in an Authorization header, which a browser never adds by itself, so
// another site cannot forge a call. No answer allows another origin, so another site cannot read
// one either.
//
// To add an admin call, write a method of calls and list it in [Console.AddCalls].
package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/orrery/orrery/internal/ops/logging"
)

// Root is where the console is served, and API where its calls are.
const (
	Root = "/orrery/admin/"
	API  = Root + "api/"
)

// Console is the HTTP handler for Root, and for any other route that needs the admin token.
type Console struct {
	token   [sha256.Size]byte // The token is hashed so that comparing it does not reveal its length.
	public  *http.ServeMux    // The routes of the page, which need no token.
	guarded *http.ServeMux    // The routes that need the token.
	log     *logging.Log
}

// minTokenLength makes a token too long to guess. Wrong guesses are not rate limited.
const minTokenLength = 16

// CheckToken refuses a token that a header cannot carry, or that could be guessed. An empty one
// means no console.
func CheckToken(token string) error {
	if strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return errors.New("the admin token must be printable ASCII with no spaces, " +
			"since it is sent in a header")
	}
	if token != "" && len(token) < minTokenLength {
		return fmt.Errorf("the admin token is short enough to guess; "+
			"use %d or more random characters, as from `openssl rand -hex 16`", minTokenLength)
	}
	return nil
}

// New makes a console. The token must not be empty.
func New(token string, log *logging.Log) *Console {
	c := &Console{
		token:   sha256.Sum256([]byte(token)),
		public:  http.NewServeMux(),
		guarded: http.NewServeMux(),
		log:     log,
	}
	c.addProfiles()
	return c
}

// Handle puts a route behind the token. The pattern is an [http.ServeMux]'s, as in "POST " + API +
// "drain".
func (c *Console) Handle(pattern string, handler http.Handler) {
	c.guarded.Handle(pattern, handler)
}

// ServeHTTP serves a request. Its path may lack the leading slash, as it does when the server is
// mounted under a prefix that ends in one.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = r.Clone(r.Context())
	r.URL.Path = "/" + strings.TrimPrefix(r.URL.Path, "/")
	r.URL.RawPath = ""
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	if c.isPublic(r) {
		c.public.ServeHTTP(w, r)
		return
	}
	if !c.hasToken(r) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="orrery"`)
		http.Error(w,
			"this needs the server's admin token, in the header `Authorization: Bearer TOKEN`",
			http.StatusUnauthorized)
		return
	}
	c.guarded.ServeHTTP(w, r)
}

// isPublic reports whether a request is for the page. A path that is not clean does not count,
// because the mux would redirect it to an absolute path, which is wrong under a prefix.
func (c *Console) isPublic(r *http.Request) bool {
	_, pattern := c.public.Handler(r)
	return pattern != "" && path.Clean(r.URL.Path) == strings.TrimSuffix(r.URL.Path, "/")
}

// securityHeaders keep the page out of other sites' frames and windows, and stop the browser from
// reading any text as HTML.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; " +
		"connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; " +
		"frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

// hasToken reports whether a request carries the admin token, and logs a wrong one.
func (c *Console) hasToken(r *http.Request) bool {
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
