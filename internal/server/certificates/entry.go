package certificates

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// entry is what the store holds for one name, as JSON.
type entry struct {
	// PEM holds the private key and the chain. It is empty until the first order has succeeded.
	PEM     string    `json:"pem,omitzero"`
	RenewAt time.Time `json:"renewAt,omitzero"`

	Order order `json:"order,omitzero"`

	// Failures counts the orders that have failed in a row. No node orders again before RetryAt,
	// unless it has just started.
	Failures int       `json:"failures,omitzero"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
}

// order is one node's claim to be ordering a certificate.
type order struct {
	ID    string    `json:"id"`
	Until time.Time `json:"until"` // After this, the node is taken to have died.
	// Proof is the key authorization of the authority's challenge, once that is known.
	Proof string `json:"proof,omitzero"`
}

// entryName includes the authority, so that a certificate from a trial run against a staging
// authority is not served afterwards.
func (d *domain) entryName() string { return "certificate " + d.name + " " + d.Directory }

// read returns the name's entry, and its bytes. An entry that is damaged counts as empty, so that a
// new certificate takes its place.
func (d *domain) read(ctx context.Context) (e entry, stored []byte, err error) {
	stored, err = d.Store.Certificate(ctx, d.entryName())
	if err != nil || json.Unmarshal(stored, &e) != nil {
		return entry{}, stored, err
	}
	return e, stored, nil
}

// update changes the name's entry. If another node changes it meanwhile, change is called again. An
// error from change leaves the entry as it was.
func (d *domain) update(ctx context.Context, change func(*entry) error) error {
	for {
		e, old, err := d.read(ctx)
		if err != nil {
			return err
		}
		if err := change(&e); err != nil {
			return err
		}
		next, err := json.Marshal(e)
		if err != nil {
			return err
		}
		err = d.Store.SwapCertificate(ctx, d.entryName(), old, next)
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}
