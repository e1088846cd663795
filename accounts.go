package orrery

import "context"

// Accounts says who may log in. The zero value takes guests only. A game with accounts of its own sets one of
// JWTSecret, JWKSURL and Authenticate, and its clients pass the account's token when they connect.
type Accounts struct {
	// NoGuests refuses clients that have no account.
	NoGuests bool
	// JWTSecret, of 32 bytes or more, checks JWTs that are signed with HS256, HS384 or HS512.
	JWTSecret []byte
	// JWKSURL is where the public keys are, for JWTs that are signed with a private one. New keys are followed.
	JWKSURL string
	// Issuer and Audience are what a JWT's "iss" and "aud" must be. It must also have an "exp" that has not passed.
	Issuer, Audience string
	// Authenticate returns the account that a token of any other sort is for. Its error is shown to the player.
	Authenticate func(ctx context.Context, token string) (account string, err error)
}
