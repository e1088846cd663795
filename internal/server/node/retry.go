package node

import (
	"context"
	"time"
)

const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second

// retry calls try until it succeeds, ctx ends, or again says not to, with growing pauses.
func retry(ctx context.Context, try func() error, again func(error) bool) error {
	for wait := firstPause; ; wait = min(2*wait, longestPause) {
		err := try()
		if err == nil || ctx.Err() != nil || !again(err) || !pause(ctx, wait) {
			return err
		}
	}
}

// outlast waits for work until ctx ends, and then leaves it to finish. It is for a commit with something that must
// follow it, since one that is cancelled may yet be applied.
func outlast(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// signal wakes whoever waits on a channel that has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// pause reports whether it lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// woken waits for a signal, and reports false if ctx ends first.
func woken(ctx context.Context, wake chan struct{}) bool {
	select {
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
