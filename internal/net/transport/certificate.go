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

// A browser takes a certificate by its hash only if it is ECDSA P-256, and valid now and for at most two weeks in all.
const (
	certificatePeriod = 4 * 24 * time.Hour // for which one is served
	clockSlack        = 4 * 24 * time.Hour // for which it is valid before and after its turn
)

// certificateRotation makes certificates as time passes. The next one is announced a whole turn early, so a hash that a client has
// just been given never goes out of date on its way to the handshake.
type certificateRotation struct {
	mu            sync.Mutex
	current, next *tls.Certificate
	changeAt      time.Time
}

func (r *certificateRotation) at(now time.Time) (current, next *tls.Certificate, err error) {
	now = now.Round(0) // the wall clock, which runs on while the machine sleeps
	r.mu.Lock()
	defer r.mu.Unlock()
	began := r.changeAt.Add(-certificatePeriod)
	if !now.Before(began) && now.Before(r.changeAt) {
		return r.current, r.next, nil
	}
	current, began = r.next, r.changeAt
	if now.Before(began) || now.Sub(began) >= certificatePeriod { // the first use, a long idle time, or a clock set back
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
	r.current, r.next, r.changeAt = current, next, began.Add(certificatePeriod)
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

func selfSigned(start time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "orrery"},
		NotBefore: start.Add(-clockSlack), NotAfter: start.Add(certificatePeriod + clockSlack),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
