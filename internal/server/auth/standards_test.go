package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
)

func (s signer) jwkWith(members string) string {
	return strings.Replace(s.jwk(), "{", "{"+members+",", 1)
}

// tokenWith signs ann's token under another header.
func (s signer) tokenWith(header string) string {
	text := base64.RawURLEncoding.EncodeToString([]byte(header)) + "." + strings.Split(s.token(), ".")[1]
	return text + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(s.key.(ed25519.PrivateKey), []byte(text)))
}

// Real providers publish thumbprints in hex, and certificates that Go does not parse.
func TestAKeyWorksWhateverIsSaidOfItsCertificate(t *testing.T) {
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, oldKey.key.Public(), oldKey.key)
	must(t, err)
	for _, members := range []string{
		`"x5c":["` + base64.StdEncoding.EncodeToString(certificate) + `"],"x5t":"MDBGRjAwRkY"`,
		`"x5c":["AAAA"]`,
		`"x5u":"http://127.0.0.1/chain.pem"`,
		`"key_ops":["verify","audit"]`,
	} {
		startProvider(t, oldKey.jwkWith(members)).admits(oldKey.token(), "")
	}
}

func TestAKeyWhoseOperationsAreNotSignaturesIsPassedOver(t *testing.T) {
	startProvider(t, oldKey.jwkWith(`"key_ops":["encrypt"]`)).refuses(oldKey.token(), unknownKey, false)
}

func TestAKeyWithNoIdServesATokenThatHasOne(t *testing.T) {
	startProvider(t, signer{"", oldKey.method, oldKey.key}.jwk()).admits(oldKey.token(), "")
}

func TestEd25519GoesByBothItsNames(t *testing.T) {
	for _, name := range []string{"EdDSA", "Ed25519"} {
		p := startProvider(t, strings.Replace(oldKey.jwk(), "EdDSA", name, 1))
		p.admits(oldKey.token(), "")
		p.admits(oldKey.tokenWith(`{"alg":"Ed25519"}`), "")
	}
}

func TestATokenWithACriticalExtensionIsRefused(t *testing.T) {
	p := startProvider(t, oldKey.jwk())
	p.admits(oldKey.tokenWith(`{"alg":"EdDSA","bound":true}`), "")
	p.refuses(oldKey.tokenWith(`{"alg":"EdDSA","bound":true,"crit":["bound"]}`), extended, false)
}

func TestClaimsAreToldApartByCase(t *testing.T) {
	s := start(t, Config{Secret: secret})
	expect(t, s.admits(with("ſub", "bob"), "").Player, "account:ann") // which folds to "sub", and sorts after it
	s.refuses(signed(jwt.SigningMethodHS256, secret, "", jwt.MapClaims{"aud": nil, "AUD": "chess"}), otherAudience, false)
}
