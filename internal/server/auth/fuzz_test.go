package auth

import (
	"encoding/base64"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v5"
)

func FuzzForwardedFor(f *testing.F) {
	f.Add("10.0.0.0/8", "10.0.0.1, [2001:db8::1%eth0]:80,unknown")
	f.Add("::ffff:192.0.2.9", "192.0.2.9:443")
	f.Add("fe80::1%eth0", "")
	f.Fuzz(func(t *testing.T, name, claimed string) {
		proxies, err := ParseProxies([]string{"127.0.0.1", name})
		stranger := netip.MustParseAddr("198.51.100.7")
		if err != nil || proxies.has(stranger) {
			return
		}
		if got, ok := proxies.Client("127.0.0.1:80", []string{claimed}); !ok || !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Fatalf("the client is %v, %t", got, ok)
		}
		for _, headers := range [][]string{{claimed, stranger.String()}, {claimed + ", " + stranger.String()}} {
			if got, _ := proxies.Client("127.0.0.1:80", headers); got != stranger {
				t.Fatalf("what %v sent through the proxy made it %v", stranger, got)
			}
		}
		if got, ok := proxies.Client(stranger.String(), []string{claimed}); ok || got != stranger {
			t.Fatalf("what %v sent directly made it %v", stranger, got)
		}
	})
}

// FuzzToken signs what it is given, to get past the signature. The header is also tried as a set of keys.
func FuzzToken(f *testing.F) {
	const header = `{"alg":"HS256","typ":"JWT"}`
	f.Add(header, `{"sub":"ann","iss":"login","aud":["chess"],"exp":99999999999,"nbf":1}`)
	f.Add(`{"keys":[`+newSigner("a").jwk()+`,{"kty":"EC","crv":"P-256","x":"AQ","y":"Ag"},{"kty":"RSA","n":"AQAB","e":"AQAB"}]}`, "")
	a, err := New(filled(Config{Secret: secret}))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(a.Close)
	guest, err := a.Identify(f.Context(), "", "")
	if err != nil {
		f.Fatal(err)
	}
	parts := strings.Split(guest.Token, ".")
	guestHeader, err := base64.RawURLEncoding.DecodeString(parts[0])
	if err != nil {
		f.Fatal(err)
	}
	guestClaims, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(guestHeader), string(guestClaims))
	f.Add(header, `{"sub":"guest:a\u007f","aud":"chess"}`)
	f.Add(header, `{"sub":"guest:`+strings.Repeat("a", 123)+`","aud":"chess"}`)
	f.Fuzz(func(t *testing.T, header, claims string) {
		_, _ = parseKeys([]byte(header))
		text := base64.RawURLEncoding.EncodeToString([]byte(header)) + "." + base64.RawURLEncoding.EncodeToString([]byte(claims))
		for key, prefix := range map[string]string{string(secret): "account:", string(guestKey): "guest:", "another's": ""} {
			signature, err := jwt.SigningMethodHS256.Sign(text, []byte(key))
			must(t, err)
			id, err := a.Identify(t.Context(), text+"."+base64.RawURLEncoding.EncodeToString(signature), claims)
			if refusal, refused := errors.AsType[*Refusal](err); refused && !refusal.Retry {
				continue
			}
			fit := len(id.Player) <= 128 && utf8.ValidString(id.Player) && !strings.ContainsFunc(id.Player, unicode.IsControl)
			if err != nil || prefix == "" || !strings.HasPrefix(id.Player, prefix) || !fit {
				t.Fatalf("signed with %q, it gave %q and %v", key, id.Player, err)
			}
		}
	})
}
