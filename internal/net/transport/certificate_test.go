package transport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"testing"
	"time"
)

func TestCertificateAlwaysSuitsABrowserAndIsAnnouncedBeforeItIsServed(t *testing.T) {
	const day = 24 * time.Hour
	var r certificateRotation
	now := time.Now()
	serve := func() *x509.Certificate {
		current, _, err := r.at(now)
		must(t, err)
		c, err := x509.ParseCertificate(current.Certificate[0])
		must(t, err)
		if c.PublicKey.(*ecdsa.PublicKey).Curve != elliptic.P256() || c.NotAfter.Sub(c.NotBefore) >= 14*day ||
			c.NotBefore.After(now.Add(-day)) || c.NotAfter.Before(now.Add(day)) {
			t.Fatalf("at %v the certificate is valid from %v to %v", now, c.NotBefore, c.NotAfter)
		}
		return c
	}
	served := map[string]bool{}
	for range 30 * 4 {
		current, next, err := r.at(now)
		must(t, err)
		now = now.Add(day / 4)
		raw := string(serve().Raw)
		served[raw] = true
		if raw != string(current.Certificate[0]) && raw != string(next.Certificate[0]) {
			t.Fatal("a certificate is served that was not announced six hours before")
		}
	}
	if len(served) != 8 {
		t.Errorf("%d certificates in 30 days, want 8", len(served))
	}
	for _, jump := range []time.Duration{100 * day, -50 * day} {
		now = now.Add(jump)
		serve()
	}
}
