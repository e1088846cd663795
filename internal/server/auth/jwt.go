package auth

import (
	"context"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// leeway allows for an issuer whose clock differs from ours.
const leeway = 30 * time.Second

// jwtVerifier checks the JWTs of accounts, against either a secret or a key set.
type jwtVerifier struct {
	secret           []byte
	keys             *keySet
	issuer, audience string
	noGuests         bool
	now              func() time.Time
	parser           *jwt.Parser
}

func newJWTVerifier(config Config) *jwtVerifier {
	j := &jwtVerifier{
		secret:   config.Secret,
		issuer:   config.Issuer,
		audience: config.Audience,
		noGuests: config.NoGuests,
		now:      config.Now,
		// checkClaims validates the claims, so that each fault has its own reason.
		parser: jwt.NewParser(jwt.WithoutClaimsValidation()),
	}
	if config.JWKSURL != "" {
		j.keys = newKeySet(config.JWKSURL)
	}
	return j
}

func (j *jwtVerifier) close() {
	if j.keys != nil {
		j.keys.close()
	}
}

func (j *jwtVerifier) subject(ctx context.Context, token string) (string, *Refusal) {
	claims, refusal := j.verify(ctx, token)
	// The provider may have replaced a key without changing its id, so fetch the keys and try
	// again.
	wrongSignature := refusal != nil && refusal.Reason == forged
	if wrongSignature && j.keys != nil && j.keys.refresh(ctx) {
		claims, refusal = j.verify(ctx, token)
	}
	if refusal == nil {
		refusal = j.checkClaims(claims, j.now())
	}
	return claims.Subject, refusal
}

// verify checks a token's signature. It discards the parser's errors, which may quote the token.
func (j *jwtVerifier) verify(
	ctx context.Context, token string,
) (claims exactClaims, refusal *Refusal) {
	_, err := j.parser.ParseWithClaims(token, &claims, func(t *jwt.Token) (key any, _ error) {
		key, refusal = j.keyFor(ctx, t)
		if refusal != nil {
			return nil, refusal
		}
		return key, nil
	})
	switch {
	case err == nil || refusal != nil:
		return claims, refusal
	case errors.Is(err, jwt.ErrTokenMalformed):
		return claims, refuse(malformed)
	case errors.Is(err, jwt.ErrTokenUnverifiable):
		return claims, refuse(wrongAlgorithm)
	}
	return claims, refuse(forged)
}

// keyFor returns the keys that may verify a token. The configuration, and never the token's header,
// decides between a secret and a public key.
func (j *jwtVerifier) keyFor(ctx context.Context, t *jwt.Token) (any, *Refusal) {
	_, symmetric := t.Method.(*jwt.SigningMethodHMAC)
	switch {
	case t.Method == jwt.SigningMethodNone:
		return nil, refuse(unsigned)
	case t.Header[jwt.HeaderCritical] != nil: // The parser would ignore this header.
		return nil, refuse(extended)
	case symmetric != (j.keys == nil):
		return nil, refuse(wrongAlgorithm)
	case symmetric:
		return j.secret, nil
	}
	id, _ := t.Header["kid"].(string)
	keys, refusal := j.keys.find(ctx, id)
	if refusal != nil {
		return nil, refusal
	}
	var fitting jwt.VerificationKeySet
	for _, key := range keys {
		if key.fits(t.Method) {
			fitting.Keys = append(fitting.Keys, key.public)
		}
	}
	if len(fitting.Keys) == 0 {
		return nil, refuse(wrongAlgorithm)
	}
	return fitting, nil
}

func (j *jwtVerifier) checkClaims(claims exactClaims, now time.Time) *Refusal {
	switch {
	case claims.Issuer != j.issuer:
		return refuse(otherIssuer)
	case !claims.isFor(j.audience):
		return refuse(otherAudience)
	case claims.ExpiresAt == nil:
		return refuse(noExpiry)
	case !now.Add(-leeway).Before(claims.ExpiresAt.Time):
		return refuse(expired)
	case claims.NotBefore != nil && now.Add(leeway).Before(claims.NotBefore.Time):
		return refuse(notYetValid)
	case claims.isPending():
		return refuse(pending)
	case j.noGuests && claims.isAnonymous():
		return refuse(guestsOff)
	}
	return nil
}
