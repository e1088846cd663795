package transport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"sync"
	"time"
)

// A browser accepts a certificate by its hash only if it is ECDSA P-256, is valid now, and is valid
// for at most two weeks in all.
const (
	// certificatePeriod is how long each certificate is served.
	certificatePeriod = 4 * 24 * time.Hour
	// clockSlack is how long a certificate is valid before and after its period.
	clockSlack = 4 * 24 * time.Hour
)

// certificateRotation makes self-signed certificates as time passes. Each one's hash is announced a
// whole period before it is served, so the hashes that a client has just fetched are still right
// when its handshake arrives.
type certificateRotation struct {
	mu            sync.Mutex
	current, next *tls.Certificate
	changeAt      time.Time // When next replaces current.
}

// at returns the certificate to serve at a time and the one after it, making them if necessary.
func (r *certificateRotation) at(now time.Time) (current, next *tls.Certificate, err error) {
	now = now.Round(0) // Use the wall clock, which keeps running while the machine sleeps.
	r.mu.Lock()
	defer r.mu.Unlock()
	began := r.changeAt.Add(-certificatePeriod)
	if !now.Before(began) && now.Before(r.changeAt) {
		return r.current, r.next, nil
	}
	current = r.next
	began = r.changeAt
	// Start afresh on first use, after a long idle time, or if the clock was set back.
	if now.Before(began) || now.Sub(began) >= certificatePeriod {
		began = now
		current, err = selfSigned(began)
		if err != nil {
			return nil, nil, err
		}
	}
	next, err = selfSigned(began.Add(certificatePeriod))
	if err != nil {
		return nil, nil, err
	}
	r.current, r.next = current, next
	r.changeAt = began.Add(certificatePeriod)
	return current, next, nil
}

func (r *certificateRotation) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	current, _, err := r.at(time.Now())
	return current, err
}

func (r *certificateRotation) hashes() ([][]byte, error) {
	current, next, err := r.at(time.Now())
	if err != nil {
		return nil, err
	}
	a, b := sha256.Sum256(current.Certificate[0]), sha256.Sum256(next.Certificate[0])
	return [][]byte{a[:], b[:]}, nil
}

// selfSigned makes the certificate for the period that begins at start.
func selfSigned(start time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "orrery"},
		NotBefore:   start.Add(-clockSlack),
		NotAfter:    start.Add(certificatePeriod + clockSlack),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
