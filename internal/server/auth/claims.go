package auth

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/golang-jwt/jwt/v5"
)

// keycloakAudience is in the "aud" of Keycloak's access tokens, which leave out the client that
// they were issued to.
const keycloakAudience = "account"

// exactClaims decodes a JWT's claims with case-sensitive names. encoding/json ignores case in a
// struct, so a claim "Sub" that a user can set would pass for "sub".
type exactClaims struct {
	jwt.RegisteredClaims
	all map[string]json.RawMessage
}

func (c *exactClaims) UnmarshalJSON(text []byte) error {
	err := json.Unmarshal(text, &c.all)
	fields := map[string]any{
		"iss": &c.Issuer,
		"sub": &c.Subject,
		"aud": &c.Audience,
		"exp": &c.ExpiresAt,
		"nbf": &c.NotBefore,
	}
	for name, field := range fields {
		if value, ok := c.all[name]; ok {
			err = errors.Join(err, json.Unmarshal(value, field))
		}
	}
	return err
}

// claim returns the value of a claim. It returns zero if the claim is missing or has another type,
// since another issuer may use the name for something else.
func claim[T any](c exactClaims, name string) (value T) {
	_ = json.Unmarshal(c.all[name], &value)
	return value
}

// isFor reports whether a token is meant for an audience. A token that names no audience is for the
// client that it was issued to. A token that names another audience is refused, or the service that
// received it could log in with it.
func (c exactClaims) isFor(audience string) bool {
	if slices.Contains(c.Audience, audience) {
		return true
	}
	goesByClient := len(c.Audience) == 0 || slices.Contains(c.Audience, keycloakAudience)
	return goesByClient &&
		(claim[string](c, "azp") == audience || claim[string](c, "client_id") == audience)
}

// isAnonymous reports whether Supabase or Firebase created the user for a visitor who has not
// signed in.
func (c exactClaims) isAnonymous() bool {
	firebase := claim[struct {
		Provider   string         `json:"sign_in_provider"`
		Identities map[string]any `json:"identities"`
	}](c, "firebase")
	firebaseAnonymous := firebase.Provider == "anonymous" && len(firebase.Identities) == 0
	return firebaseAnonymous || claim[bool](c, "is_anonymous")
}

// isPending reports whether Clerk still has a step for the user to take before they count as signed
// in.
func (c exactClaims) isPending() bool { return claim[string](c, "sts") == "pending" }
