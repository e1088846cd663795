package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

const guestPrefix = "guest:"

// guestTokens issues and checks the tokens of players who have no account. A token never expires,
// since it is the only way back to its character.
type guestTokens struct {
	keys KeyRing
	game string
}

func newGuest() string { return guestPrefix + rand.Text() }

// sign returns a guest's token. It is the same each time, until the key is rotated.
func (g guestTokens) sign(player string) (token string, err error) {
	claims := jwt.RegisteredClaims{Subject: player, Audience: []string{g.game}}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(g.keys[0])
}

// check verifies a guest's token against every key of the ring, and returns the guest.
func (g guestTokens) check(token string) (player string, _ *Refusal) {
	var keys jwt.VerificationKeySet
	for _, key := range g.keys {
		keys.Keys = append(keys.Keys, key)
	}
	var claims jwt.RegisteredClaims
	keyFunc := func(*jwt.Token) (any, error) { return keys, nil }
	_, err := jwt.ParseWithClaims(token, &claims, keyFunc,
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithAudience(g.game))
	switch {
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return "", refuse(otherGame)
	case err != nil || !isGuest(claims) || !isSubject(strings.TrimPrefix(claims.Subject, guestPrefix)):
		return "", refuse(forgedGuest)
	}
	return claims.Subject, nil
}

// isGuestToken reports whether a token looks like a guest's. It does not verify the signature.
func isGuestToken(token string) bool {
	var claims jwt.RegisteredClaims
	_, _, err := jwt.NewParser().ParseUnverified(token, &claims)
	return err == nil && isGuest(claims)
}

// isGuest reports whether claims have the form of a guest's. The subject alone is not enough, since
// an account's subject can be anything.
func isGuest(claims jwt.RegisteredClaims) bool {
	return strings.HasPrefix(claims.Subject, guestPrefix) &&
		claims.Issuer == "" && claims.ExpiresAt == nil
}

// FirstGuest returns the first token that belongs to a guest of this game who is not linked to an
// account, or "" if there is none.
func (a *Authenticator) FirstGuest(ctx context.Context, tokens []string) (string, error) {
	linked := map[string]bool{}
	for _, token := range tokens {
		player, refusal := a.guests.check(token)
		if refusal != nil || linked[player] {
			continue
		}
		account, err := a.store.LinkedTo(ctx, player)
		if err != nil {
			return "", err
		}
		if account == "" {
			return token, nil
		}
		linked[player] = true
	}
	return "", nil
}

// IssuedToken reports whether a token is a guest's, signed with one of this server's keys.
func (a *Authenticator) IssuedToken(token string) bool {
	_, refusal := a.guests.check(token)
	return refusal == nil
}
