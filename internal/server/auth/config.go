package auth

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

const minSecret = 32 // bytes

// Config says who may log in. At most one of Secret, JWKSURL and Authenticate is set.
type Config struct {
	Game     string
	Key      []byte // A stored KeyRing, which signs guests' tokens.
	NoGuests bool

	Secret           []byte // Verifies JWTs that are signed with HS256, HS384 or HS512.
	JWKSURL          string // Verifies JWTs that are signed with a private key.
	Issuer, Audience string // Both are required with Secret or JWKSURL.

	// Authenticate is the game's own check of a token. Its error is shown to the player only if it
	// wraps a Refusal.
	Authenticate func(ctx context.Context, token string) (account string, err error)

	Store store.Store
	// Playing reports whether a player has a seat, in which case they may have a character that is
	// not yet saved. It may be nil.
	Playing func(player string) bool
	// LockAccount makes the other nodes of a cluster wait with an account's logins until release is
	// called. Its error becomes the Cause of the refusal. It is nil on a lone server.
	LockAccount func(ctx context.Context, account string) (release func(), err error)
	// Now is the clock that tokens and bans expire by. If it is nil, time.Now is used.
	Now func() time.Time
}

func (c Config) hasJWTs() bool { return len(c.Secret) > 0 || c.JWKSURL != "" }

// check validates the configuration. Its errors use the names of the public options.
func (c Config) check() error {
	switch {
	case c.Game == "" || len(c.Key) == 0 || c.Store == nil:
		return errors.New("accounts: the game's name, a signing key and a store are all needed")
	case len(c.Secret) > 0 && len(c.Secret) < minSecret:
		return fmt.Errorf("accounts: JWTSecret has %d bytes; use at least %d random ones",
			len(c.Secret), minSecret)
	case len(c.Secret) > 0 && c.JWKSURL != "":
		return errors.New("accounts: both JWTSecret and JWKSURL are set; " +
			"keep the one that your tokens are signed with")
	case c.hasJWTs() && c.Authenticate != nil:
		return errors.New("accounts: Authenticate replaces the checking of JWTs; " +
			"remove it, or JWTSecret and JWKSURL")
	case c.hasJWTs() && (c.Issuer == "" || c.Audience == ""):
		return errors.New(`accounts: set Issuer and Audience to your tokens' "iss" and "aud" ` +
			`(or, if they have no "aud", "azp" or "client_id"), ` +
			`so that tokens meant for others are refused`)
	case !c.hasJWTs() && (c.Issuer != "" || c.Audience != ""):
		return errors.New("accounts: Issuer and Audience are checked only in JWTs; " +
			"set JWTSecret or JWKSURL, or remove them")
	case c.NoGuests && !c.hasJWTs() && c.Authenticate == nil:
		return errors.New("accounts: with NoGuests nobody could log in; " +
			"set JWTSecret, JWKSURL or Authenticate")
	case c.JWKSURL != "" && !isSafeURL(c.JWKSURL):
		return errors.New("accounts: JWKSURL must be an https:// URL, or http:// on loopback")
	}
	return nil
}

func isSafeURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return false
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // This is zero if the host is a name.
	loopback := addr.IsLoopback() || u.Hostname() == "localhost"
	return u.Scheme == "https" || u.Scheme == "http" && loopback
}
