package orrery

import (
	"cmp"
	"context"

	"github.com/orrery/orrery/internal/server/auth"
)

// Accounts says who may log in. The zero value takes guests only. A game with accounts of its own sets one of
// JWTSecret, JWKSURL and Authenticate, and its clients pass the account's token when they connect.
type Accounts struct {
	// NoGuests refuses clients that have no account, and the anonymous users of Firebase and Supabase.
	NoGuests bool
	// JWTSecret, of 32 bytes or more, checks JWTs that are signed with HS256, HS384 or HS512.
	JWTSecret []byte
	// JWKSURL is where the public keys are, for JWTs that are signed with a private one. New keys are followed.
	JWKSURL string
	// Issuer and Audience are what a JWT's "iss" and "aud" must be. It must also have an "exp" that has not passed.
	// In a token with no "aud", and in Keycloak's, Audience may be its "azp" or "client_id".
	Issuer, Audience string
	// Authenticate returns the account that a token of any other sort is for. An error made by [Refuse] is
	// shown to the player. Any other is logged, and the player is told to try again.
	Authenticate func(ctx context.Context, token string) (account string, err error)
}

// Refuse makes the error with which Route or Authenticate keeps a player out. The player is shown the reason, and
// nothing of any error that wraps it.
func Refuse(reason string) error {
	return &auth.Refusal{Reason: cmp.Or(reason, "the login was refused")}
}

func (a Accounts) config() auth.Config {
	return auth.Config{
		NoGuests:     a.NoGuests,
		Secret:       a.JWTSecret,
		JWKSURL:      a.JWKSURL,
		Issuer:       a.Issuer,
		Audience:     a.Audience,
		Authenticate: a.Authenticate,
	}
}
