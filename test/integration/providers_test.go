package integration_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
)

// recipe is a provider's settings from the manual, with the claims of its tokens.
type recipe struct {
	accounts orrery.Accounts
	accepted []jwt.MapClaims
	refused  map[string]jwt.MapClaims // By the reason.
}

func recipes() map[string]recipe {
	clerk := orrery.Accounts{
		JWKSURL:  "https://clerk.example.com/.well-known/jwks.json",
		Issuer:   "https://clerk.example.com", // The Frontend API's URL.
		Audience: "https://example.com",       // The origin of the game's page.
	}
	cognito := orrery.Accounts{
		JWKSURL:  "https://cognito-idp.REGION.amazonaws.com/POOL_ID/.well-known/jwks.json",
		Issuer:   "https://cognito-idp.REGION.amazonaws.com/POOL_ID",
		Audience: "APP_CLIENT_ID",
	}
	keycloak := orrery.Accounts{
		JWKSURL:  "https://login.example.com/realms/REALM/protocol/openid-connect/certs",
		Issuer:   "https://login.example.com/realms/REALM",
		Audience: "CLIENT_ID",
	}
	firebase := orrery.Accounts{
		JWKSURL:  "https://www.googleapis.com/robot/v1/metadata/x509/securetoken@system.gserviceaccount.com",
		Issuer:   "https://securetoken.google.com/PROJECT_ID",
		Audience: "PROJECT_ID",
	}
	supabase := orrery.Accounts{
		JWKSURL:  "https://PROJECT.supabase.co/auth/v1/.well-known/jwks.json",
		Issuer:   "https://PROJECT.supabase.co/auth/v1",
		Audience: "authenticated",
	}
	type claims = jwt.MapClaims
	withEmail := claims{"email": []string{"ann@example.com"}}
	return map[string]recipe{
		"Clerk": {clerk,
			[]claims{{"azp": "https://example.com", "sid": "sess_1", "sts": "active", "v": 2, "fva": []int{7, -1}}},
			map[string]claims{
				"another audience": {"azp": "https://other.example.com", "sid": "sess_1"},
				"not finished":     {"azp": "https://example.com", "sid": "sess_1", "sts": "pending"},
			}},
		"Cognito": {cognito,
			[]claims{{"client_id": "APP_CLIENT_ID", "token_use": "access", "scope": "openid"}, {"aud": "APP_CLIENT_ID", "token_use": "id"}},
			map[string]claims{"another audience": {"client_id": "OTHER", "token_use": "access"}}},
		"Keycloak": {keycloak,
			[]claims{
				{"aud": "account", "azp": "CLIENT_ID", "typ": "Bearer"},
				{"aud": []string{"shop", "account"}, "azp": "CLIENT_ID", "typ": "Bearer"},
				{"aud": "CLIENT_ID", "azp": "CLIENT_ID", "typ": "ID"},
			},
			map[string]claims{
				"another audience":     {"aud": "account", "azp": "shop", "typ": "Bearer"},
				"for another audience": {"aud": "shop", "azp": "CLIENT_ID", "typ": "Bearer"},
			}},
		"Firebase": {firebase,
			[]claims{{"aud": "PROJECT_ID", "user_id": "ann", "firebase": claims{"sign_in_provider": "password", "identities": withEmail}}},
			map[string]claims{
				"takes no guests": {"aud": "PROJECT_ID", "provider_id": "anonymous", "firebase": claims{"sign_in_provider": "anonymous", "identities": claims{}}},
			}},
		"Supabase": {supabase,
			[]claims{{"aud": "authenticated", "role": "authenticated", "aal": "aal1", "is_anonymous": false}},
			map[string]claims{"takes no guests": {"aud": "authenticated", "role": "authenticated", "is_anonymous": true}}},
	}
}

// publishKey serves a key on loopback, in the form in which the provider at a URL does.
func publishKey(t *testing.T, key *rsa.PrivateKey, like string) (url string) {
	t.Helper()
	modulus := base64.RawURLEncoding.EncodeToString(key.N.Bytes())
	var page any = map[string]any{"keys": []any{map[string]string{"kty": "RSA", "use": "sig", "alg": "RS256", "kid": "first", "n": modulus, "e": "AQAB"}}}
	if strings.Contains(like, "/x509/") {
		certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
		must(t, err)
		page = map[string]string{"first": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))}
	}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(page) }))
	t.Cleanup(provider.Close)
	return provider.URL
}

func TestEachProvidersRecipeTakesItsUsersAndNobodyElse(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	for name, r := range recipes() {
		t.Run(name, func(t *testing.T) {
			d := newDepot(newStage(t, loopback(t), nil))
			d.options.Accounts = r.accounts
			d.options.Accounts.JWKSURL = publishKey(t, key, r.accounts.JWKSURL)
			d.options.Accounts.NoGuests = true
			tokenWith := func(own jwt.MapClaims) string {
				claims := jwt.MapClaims{"iss": r.accounts.Issuer, "sub": "ann", "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
				maps.Copy(claims, own)
				token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
				token.Header["kid"] = "first"
				text, err := token.SignedString(key)
				must(t, err)
				return text
			}
			for _, claims := range r.accepted {
				wantEqual(t, "the player", d.login(tokenWith(claims), "depot/a").Player(), "account:ann")
			}
			for reason, claims := range r.refused {
				_, err := d.tryLogin(tokenWith(claims), "depot/a")
				wantError(t, err, client.Error{Code: "token", Reason: reason})
			}
		})
	}
}
