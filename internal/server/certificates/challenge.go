package certificates

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	"github.com/mholt/acmez/v3"
	"github.com/mholt/acmez/v3/acme"
)

const (
	// answerLife is how long one read of the store answers challenges, from when the read began.
	answerLife = 250 * time.Millisecond
	// answerTimeout is how long that read may take.
	answerTimeout = 2 * time.Second
)

// solver puts the answer to a challenge in the store, where whichever node is asked will find it.
type solver struct {
	domain *domain
	order  string // The id of this node's claim.
}

// Present implements acmez.Solver. The authority is told to check once it returns, so it waits until
// no node can reuse an answer from before the proof was stored.
func (s solver) Present(ctx context.Context, challenge acme.Challenge) error {
	err := s.domain.update(ctx, func(e *entry) error {
		if e.Order.ID != s.order {
			return errNotOurTurn
		}
		e.Order.Proof = challenge.KeyAuthorization
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case <-time.After(answerLife):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// CleanUp implements acmez.Solver. It does nothing, since the proof goes when the claim does.
func (solver) CleanUp(context.Context, acme.Challenge) error { return nil }

// answer is the outcome of one read of the store for a challenge.
type answer struct {
	certificate *tls.Certificate
	err         error
	expires     time.Time // A handshake that arrives from then on needs a new read.
}

// answerChallenge returns the certificate that proves to the authority that the name is ours.
//
// Anyone can ask for it, so handshakes take turns and share their reads of the store. A handshake
// waits for at most two: the one under way, and one that began after it arrived.
func (d *domain) answerChallenge(ctx context.Context) (*tls.Certificate, error) {
	arrived := time.Now()
	if err := d.answering.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.answering.Release(1)
	if !arrived.Before(d.answer.expires) {
		d.answer.expires = time.Now().Add(answerLife)
		d.answer.certificate, d.answer.err = d.readAnswer(ctx)
	}
	return d.answer.certificate, d.answer.err
}

// readAnswer goes on even if ctx ends, since other handshakes will use its result.
func (d *domain) readAnswer(ctx context.Context) (*tls.Certificate, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
	defer cancel()
	e, _, err := d.read(ctx)
	if err != nil {
		return nil, err
	}
	if e.Order.Proof == "" {
		return nil, fmt.Errorf("no certificate for %s is being ordered", d.name)
	}
	return acmez.TLSALPN01ChallengeCert(acme.Challenge{
		Identifier:       acme.Identifier{Type: "dns", Value: d.name},
		KeyAuthorization: e.Order.Proof,
	})
}
