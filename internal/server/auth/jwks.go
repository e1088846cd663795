package auth

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
)

const (
	fetchTimeout = 5 * time.Second
	maxJWKS      = 1 << 20 // bytes
)

// key is a public key from a JWKS URL.
type key struct {
	id, algorithm string // Either may be empty.
	public        any
}

// fits reports whether the key can verify a signature that was made with a method.
func (k key) fits(method jwt.SigningMethod) (ok bool) {
	switch method.(type) {
	case *jwt.SigningMethodRSA, *jwt.SigningMethodRSAPSS:
		_, ok = k.public.(*rsa.PublicKey)
	case *jwt.SigningMethodECDSA:
		_, ok = k.public.(*ecdsa.PublicKey)
	case *jwt.SigningMethodEd25519:
		_, ok = k.public.(ed25519.PublicKey)
	}
	return ok && (k.algorithm == "" || jwt.GetSigningMethod(k.algorithm) == method)
}

// The library knows Ed25519 only by its older name, EdDSA.
func init() {
	if jwt.GetSigningMethod("Ed25519") == nil {
		jwt.RegisterSigningMethod("Ed25519", func() jwt.SigningMethod { return jwt.SigningMethodEdDSA })
	}
}

// jwksClient keeps no idle connection, and follows no redirect, which could lead away from https.
var jwksClient = &http.Client{
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DisableKeepAlives:   true,
		TLSHandshakeTimeout: fetchTimeout,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       fetchTimeout,
}

func fetchKeys(ctx context.Context, from string) ([]key, error) {
	body, err := download(ctx, from)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // Leave out the URL, which may hold a secret.
	}
	if err != nil {
		return nil, fmt.Errorf("fetching JWKSURL: %w", err)
	}
	return parseKeys(body)
}

func download(ctx context.Context, from string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return nil, err
	}
	response, err := jwksClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the status is %d, not 200", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxJWKS+1))
	if len(body) > maxJWKS {
		return nil, fmt.Errorf("the answer is longer than %d MiB", maxJWKS>>20)
	}
	return body, err
}

// parseKeys reads a key set. It skips keys that it cannot use, so that a key of a new type locks
// nobody out.
func parseKeys(body []byte) (keys []key, _ error) {
	var set struct{ Keys []json.RawMessage }
	if json.Unmarshal(body, &set) != nil || set.Keys == nil {
		return parseCertificates(body)
	}
	for _, raw := range set.Keys {
		if k, ok := parseKey(raw); ok {
			keys = append(keys, k)
		}
	}
	return keys, nil
}

// parseCertificates reads the form in which Firebase publishes its keys: a certificate in PEM for
// each key's id.
func parseCertificates(body []byte) (keys []key, _ error) {
	var certificates map[string]string
	_ = json.Unmarshal(body, &certificates) // A body of any other form yields no keys.
	for id, text := range certificates {
		if public, err := jwt.ParseRSAPublicKeyFromPEM([]byte(text)); err == nil {
			keys = append(keys, key{id: id, public: public})
		}
	}
	if len(keys) == 0 {
		return nil, errors.New(
			`JWKSURL does not serve a key set, which is JSON of the form {"keys":[...]}`)
	}
	return keys, nil
}

// parseKey reads one key. It passes only the key's numbers to the library, which would otherwise
// refuse a good key for a fault in its certificate or thumbprint. Some providers have such faults,
// and a key is trusted because of the URL that it came from.
func parseKey(raw []byte) (_ key, ok bool) {
	var about jwkset.JWKMarshal
	if json.Unmarshal(raw, &about) != nil || !isForSignatures(about) {
		return key{}, false
	}
	numbers := jwkset.JWKMarshal{
		KTY: about.KTY,
		CRV: about.CRV,
		X:   about.X,
		Y:   about.Y,
		N:   about.N,
		E:   about.E,
	}
	jwk, err := jwkset.NewJWKFromMarshal(numbers,
		jwkset.JWKMarshalOptions{Private: false}, jwkset.JWKValidateOptions{})
	return key{about.KID, about.ALG.String(), jwk.Key()}, err == nil
}

func isForSignatures(about jwkset.JWKMarshal) bool {
	useAllows := about.USE == "" || about.USE == jwkset.UseSig
	opsAllow := len(about.KEYOPS) == 0 ||
		slices.Contains(about.KEYOPS, jwkset.KeyOpsVerify) ||
		slices.Contains(about.KEYOPS, jwkset.KeyOpsSign)
	return useAllows && opsAllow
}
