package certificates

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/mholt/acmez/v3"
	"github.com/mholt/acmez/v3/acme"

	"github.com/orrery/orrery/internal/storage/store"
)

// obtain asks the authority for a certificate, and returns it with its key as PEM.
func (d *domain) obtain(ctx context.Context, claim order) (string, error) {
	ctx, cancel := context.WithDeadline(ctx, claim.Until)
	defer cancel()
	client := acmez.Client{
		Client:           &acme.Client{Directory: d.Directory, UserAgent: "orrery"},
		ChallengeSolvers: map[string]acmez.Solver{acme.ChallengeTypeTLSALPN01: solver{d, claim.ID}},
	}
	accountKey, err := d.accountKey(ctx)
	if err != nil {
		return "", err
	}
	account := acme.Account{PrivateKey: accountKey, TermsOfServiceAgreed: true}
	if d.Email != "" {
		account.Contact = []string{"mailto:" + d.Email}
	}
	// If the key has an account already, the authority answers with that one.
	account, err = client.NewAccount(ctx, account)
	if err != nil {
		return "", fmt.Errorf("opening an account: %w", err)
	}

	key, encoded, err := newKey()
	if err != nil {
		return "", err
	}
	chains, err := client.ObtainCertificateForSANs(ctx, account, key, []string{d.name})
	if err != nil {
		return "", err
	}
	if len(chains) == 0 {
		return "", errors.New("the authority sent no certificate")
	}
	return string(encoded) + string(chains[0].ChainPEM), nil
}

// accountKey returns the key of the account that all names and nodes share. It makes one if the
// store has none that can be used.
func (d *domain) accountKey(ctx context.Context) (*ecdsa.PrivateKey, error) {
	name := "account " + d.Directory
	for {
		stored, err := d.Store.Certificate(ctx, name)
		if err != nil {
			return nil, err
		}
		if block, _ := pem.Decode(stored); block != nil {
			if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
				return key, nil
			}
		}
		key, encoded, err := newKey()
		if err != nil {
			return nil, err
		}
		err = d.Store.SwapCertificate(ctx, name, stored, encoded)
		if !errors.Is(err, store.ErrConflict) {
			return key, err
		}
	}
}

// newKey makes a private key, and also returns it as PEM.
func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), err
}
