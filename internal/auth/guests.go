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

// Guests gives out and checks the tokens of players who have no account. A token never expires, since it is the only
// way back to its character.
type Guests struct {
	Key  []byte
	Game string
}

// New makes up a player.
func (g Guests) New() (player, token string, err error) {
	player = guestPrefix + rand.Text()
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{Subject: player, Audience: []string{g.Game}}).SignedString(g.Key)
	return player, token, err
}

// Check returns the player whose token this is. Its error quotes nothing of the token.
func (g Guests) Check(token string) (player string, err error) {
	player, refusal := g.check(token)
	if refusal != nil {
		return "", refusal
	}
	return player, nil
}

func (g Guests) check(token string) (player string, _ *Refusal) {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return g.Key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithAudience(g.Game))
	switch {
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return "", refuse(otherGame)
	case err != nil || !isGuest(claims):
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
