package node

import (
	"context"
	"time"
)

const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second

// retry calls try until it succeeds, ctx ends, or again says not to, with growing pauses.
func retry(ctx context.Context, try func() error, again func(error) bool) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || ctx.Err() != nil || !again(err) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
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
