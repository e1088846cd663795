package certificates

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// checkPeriod is how often a name's entry is read, to see what other nodes have done.
	checkPeriod = time.Minute
	// busyPeriod takes its place while another node is ordering.
	busyPeriod = time.Second
	// orderTimeout is how long an order may take.
	orderTimeout = 3 * time.Minute
	// settleTimeout is how long the store has to take an order's outcome, even during a shutdown.
	settleTimeout = 3 * time.Second

	// The wait after a failed order doubles from firstRetry to lastRetry. That makes five failures
	// in the first hour.
	firstRetry = 2 * time.Minute
	lastRetry  = 64 * time.Minute
)

// errNotOurTurn says that another node is ordering the certificate, or has just done so.
var errNotOurTurn = errors.New("another node has taken over the order")

// domain keeps the certificate of one name.
type domain struct {
	*Config
	name    string
	current atomic.Pointer[tls.Certificate] // It is nil until there is one.

	retryAtStart time.Time // The entry's RetryAt when this node started.
	unsaved      *entry    // A new certificate that the store has yet to take. Only run uses it.

	answering *semaphore.Weighted // It guards answer, and admits handshakes in the order they came.
	answer    answer
}

func newDomain(config *Config, name string) *domain {
	return &domain{Config: config, name: name, answering: semaphore.NewWeighted(1)}
}

// run renews the certificate until ctx ends.
func (d *domain) run(ctx context.Context) {
	for {
		wait, err := d.maintain(ctx)
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("the store could not be used for a certificate", "domain", d.name, "error", err)
			wait = checkPeriod
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// maintain does whatever is due, and returns how long to wait before it is called again. Its errors
// are the store's.
func (d *domain) maintain(ctx context.Context) (wait time.Duration, err error) {
	if d.unsaved != nil {
		return 0, d.save(ctx)
	}
	e, err := d.load(ctx)
	if err != nil {
		return 0, err
	}
	if wait := d.untilOrder(e); wait > 0 {
		return wait, nil
	}
	claim := order{ID: rand.Text(), Until: time.Now().Add(orderTimeout)}
	err = d.update(ctx, func(latest *entry) error {
		changed := latest.PEM != e.PEM || latest.Order.ID != e.Order.ID || latest.Failures != e.Failures
		if changed {
			return errNotOurTurn
		}
		latest.Order = claim
		return nil
	})
	if errors.Is(err, errNotOurTurn) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return 0, d.renew(ctx, claim)
}

// untilOrder returns how long to wait before looking at the entry again. If that is not positive,
// this node should order a certificate.
func (d *domain) untilOrder(e entry) time.Duration {
	wait := time.Until(e.RenewAt)
	if wait <= 0 && time.Now().Before(e.Order.Until) {
		return busyPeriod
	}
	// A node that has just started tries at once, since its operator may have mended something.
	if !e.RetryAt.Equal(d.retryAtStart) {
		wait = max(wait, time.Until(e.RetryAt))
	}
	return min(wait, checkPeriod)
}

// load reads the name's entry, and serves its certificate. If that is unusable, the entry is due.
func (d *domain) load(ctx context.Context) (entry, error) {
	e, _, err := d.read(ctx)
	if d.serve(e.PEM) != nil {
		e.RenewAt = time.Time{}
	}
	return e, err
}

// serve starts to serve a certificate, unless the current one lasts longer.
func (d *domain) serve(pem string) error {
	certificate, err := tls.X509KeyPair([]byte(pem), []byte(pem))
	if err != nil {
		return err
	}
	current := d.current.Load()
	if current == nil || !certificate.Leaf.NotAfter.Before(current.Leaf.NotAfter) {
		d.current.Store(&certificate)
	}
	return nil
}

// renew orders a certificate under a claim that is in the store, and stores the outcome.
func (d *domain) renew(ctx context.Context, claim order) error {
	d.Log.Info("ordering a certificate", "domain", d.name, "authority", d.Directory)
	pem, err := d.obtain(ctx, claim)
	if err == nil {
		err = d.serve(pem)
	}
	if err != nil {
		return d.giveUp(ctx, claim, err)
	}
	expires := d.current.Load().Leaf.NotAfter
	// Renewing with a third of its life left gives time to mend whatever may fail.
	life := time.Until(expires)
	if life <= 0 {
		life = lastRetry // This machine's clock is far ahead. It must not order without a pause.
	}
	d.unsaved = &entry{PEM: pem, RenewAt: time.Now().Add(life / 3 * 2)}
	err = d.save(ctx)
	d.Log.Info("got a certificate", "domain", d.name, "expires", expires)
	return err
}

// save stores the new certificate, which also ends the claim.
func (d *domain) save(ctx context.Context) error {
	err := d.settle(ctx, func(e *entry) error {
		*e = *d.unsaved
		return nil
	})
	if err == nil {
		d.unsaved = nil
	}
	return err
}

// giveUp ends the claim of an order that has failed, and says when to try again.
func (d *domain) giveUp(ctx context.Context, claim order, cause error) error {
	stopping := ctx.Err() != nil
	var retry time.Duration
	err := d.settle(ctx, func(e *entry) error {
		if e.Order.ID == claim.ID {
			e.Order = order{}
		}
		if !stopping {
			e.Failures++
			retry = retryDelay(e.Failures)
			e.RetryAt = time.Now().Add(retry)
		}
		return nil
	})
	if !stopping {
		d.Log.Error("could not get a certificate; the name must lead to this server, "+
			"and the authority must reach it on TCP port 443",
			"domain", d.name, "error", cause, "retry", retry)
	}
	return err
}

// settle is update for the outcome of an order, which is stored even if ctx has ended.
func (d *domain) settle(ctx context.Context, change func(*entry) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	return d.update(ctx, change)
}

func retryDelay(failures int) time.Duration {
	delay := firstRetry
	for ; failures > 1 && delay < lastRetry; failures-- {
		delay *= 2
	}
	return delay
}
