package auth

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/golang-jwt/jwt/v5"
)

// keycloakAudience is in the "aud" of Keycloak's access tokens, which leave out the client that they were issued to.
const keycloakAudience = "account"

// exactClaims heeds the case of names. Decoded as a struct, a claim "Sub" that a user may set would pass for "sub".
type exactClaims struct {
	jwt.RegisteredClaims
	all map[string]json.RawMessage
}

func (c *exactClaims) UnmarshalJSON(text []byte) error {
	err := json.Unmarshal(text, &c.all)
	for name, field := range map[string]any{"iss": &c.Issuer, "sub": &c.Subject, "aud": &c.Audience, "exp": &c.ExpiresAt, "nbf": &c.NotBefore} {
		if value, ok := c.all[name]; ok {
			err = errors.Join(err, json.Unmarshal(value, field))
		}
	}
	return err
}

// claim returns zero if the claim is missing or has another type, since another issuer may give its name another meaning.
func claim[T any](c exactClaims, name string) (value T) {
	_ = json.Unmarshal(c.all[name], &value)
	return value
}

// isFor reports whether a token is meant for an audience. One that names none is for the client that it was issued to.
// One that names another is not, or the service that it was sent to could log in with it.
func (c exactClaims) isFor(audience string) bool {
	if slices.Contains(c.Audience, audience) {
		return true
	}
	goesByClient := len(c.Audience) == 0 || slices.Contains(c.Audience, keycloakAudience)
	return goesByClient && (claim[string](c, "azp") == audience || claim[string](c, "client_id") == audience)
}

// isAnonymous reports whether Supabase or Firebase has made the user up for a visitor who has not signed in.
func (c exactClaims) isAnonymous() bool {
	firebase := claim[struct {
		Provider   string         `json:"sign_in_provider"`
		Identities map[string]any `json:"identities"`
	}](c, "firebase")
	return claim[bool](c, "is_anonymous") || firebase.Provider == "anonymous" && len(firebase.Identities) == 0
}

// isPending reports whether Clerk still has a step for the user to take before they count as signed in.
func (c exactClaims) isPending() bool { return claim[string](c, "sts") == "pending" }
