package auth

import (
	"context"
	"sync"
)

// turns has the logins of one account go one at a time.
type turns struct {
	mu    sync.Mutex
	taken map[string]chan struct{} // each is closed when its turn ends
}

// take waits for an account's turn, which lasts until end is called.
func (t *turns) take(ctx context.Context, account string) (end func(), err error) {
	for {
		t.mu.Lock()
		over, taken := t.taken[account]
		if !taken {
			over = make(chan struct{})
			t.taken[account] = over
		}
		t.mu.Unlock()
		if !taken {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.taken, account)
				close(over)
			}, nil
		}
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
