// Package wait has the ways in which a server's goroutines wait: for a signal, for a pause, and for
// something that fails to succeed.
package wait

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Signal wakes one goroutine. Several notifications before it wakes count as one.
type Signal chan struct{}

// NewSignal makes a signal that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never waits.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait waits for a notification. It reports false if ctx has ended.
func (s Signal) Wait(ctx context.Context) bool {
	select {
	case <-s:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Sleep waits for a time. It reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Doubling returns pauses that begin at first and double up to longest.
func Doubling(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2}
}

// Retry calls try until it succeeds or ctx ends, with growing pauses, and returns its last error. Each
// error that comes before ctx has ended goes to tryAgain, which reports whether to go on.
func Retry(ctx context.Context, try func() error, tryAgain func(error) bool) (err error) {
	attempt := func() (struct{}, error) {
		err = try()
		if err != nil && ctx.Err() == nil && !tryAgain(err) {
			return struct{}{}, backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	pauses := Doubling(50*time.Millisecond, 2*time.Second)
	_, _ = backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

// Always is a tryAgain for Retry that never gives up.
func Always(error) bool { return true }

// Detached waits for work until ctx ends, and then leaves it to finish by itself. It is for a commit
// with something that must follow it, since a commit that is cancelled may yet be applied.
func Detached(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
