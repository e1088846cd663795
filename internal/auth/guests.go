package auth

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

const guestPrefix = "guest:"

// NewKey makes a signing key.
func NewKey() []byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return key
}

// guests gives out and checks the tokens of players who have no account. A token never expires, since it is the only
// way back to its character.
type guests struct {
	key  []byte
	game string
}

func (g guests) invent() (player, token string, err error) {
	player = guestPrefix + rand.Text()
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{Subject: player, Audience: []string{g.game}}).SignedString(g.key)
	return player, token, err
}

func (g guests) check(token string) (player string, _ *Refusal) {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return g.key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithAudience(g.game))
	switch {
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return "", refuse(otherGame)
	case err != nil || !isGuest(claims) || !isSubject(strings.TrimPrefix(claims.Subject, guestPrefix)):
		return "", refuse(forgedGuest)
	}
	return claims.Subject, nil
}

// isGuestToken goes by looks, and proves nothing.
func isGuestToken(token string) bool {
	var claims jwt.RegisteredClaims
	_, _, err := jwt.NewParser().ParseUnverified(token, &claims)
	return err == nil && isGuest(claims)
}

// isGuest does not go by the subject alone, since an account may have any.
func isGuest(claims jwt.RegisteredClaims) bool {
	return strings.HasPrefix(claims.Subject, guestPrefix) && claims.Issuer == "" && claims.ExpiresAt == nil
}
