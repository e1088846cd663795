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

	Secret           []byte // for JWTs signed with HS256, HS384 or HS512
	JWKSURL          string // for JWTs signed with a private key
	Issuer, Audience string // required with either

	// Authenticate is game code. Only a Refusal in its error is shown to the player.
	Authenticate func(ctx context.Context, token string) (account string, err error)

	Store store.Store
	// Playing reports whether a player has a seat, and so perhaps a character that the store lacks. It may be nil.
	Playing func(player string) bool
	// LockAccount keeps other servers from looking at an account's logins until release is called. Its error is the Cause of
	// the refusal. It is nil if there are no others.
	LockAccount func(ctx context.Context, account string) (release func(), err error)
	// Now is what tokens expire by. If nil, it is time.Now.
	Now func() time.Time
}

func (c Config) hasJWTs() bool { return len(c.Secret) > 0 || c.JWKSURL != "" }

// check names the fields as a game sets them.
func (c Config) check() error {
	switch {
	case c.Game == "" || len(c.Key) == 0 || c.Store == nil:
		return errors.New("accounts: the game's name, a signing key and a store are all needed")
	case len(c.Secret) > 0 && len(c.Secret) < minSecret:
		return fmt.Errorf("accounts: JWTSecret has %d bytes; use at least %d random ones", len(c.Secret), minSecret)
	case len(c.Secret) > 0 && c.JWKSURL != "":
		return errors.New("accounts: both JWTSecret and JWKSURL are set; keep the one that your tokens are signed with")
	case c.hasJWTs() && c.Authenticate != nil:
		return errors.New("accounts: Authenticate replaces the checking of JWTs; remove it, or JWTSecret and JWKSURL")
	case c.hasJWTs() && (c.Issuer == "" || c.Audience == ""):
		return errors.New(`accounts: set Issuer and Audience to your tokens' "iss" and "aud" (or, if they have no "aud", "azp" or "client_id"), so that tokens meant for others are refused`)
	case !c.hasJWTs() && (c.Issuer != "" || c.Audience != ""):
		return errors.New("accounts: Issuer and Audience are checked only in JWTs; set JWTSecret or JWKSURL, or remove them")
	case c.NoGuests && !c.hasJWTs() && c.Authenticate == nil:
		return errors.New("accounts: with NoGuests nobody could log in; set JWTSecret, JWKSURL or Authenticate")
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
	addr, _ := netip.ParseAddr(u.Hostname()) // zero for a name
	return u.Scheme == "https" || u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost")
}
