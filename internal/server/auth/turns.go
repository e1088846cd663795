package auth

import (
	"context"
	"sync"
)

// accountLocks has the logins of one account go one at a time.
type accountLocks struct {
	mu     sync.Mutex
	locked map[string]chan struct{} // each is closed when its turn ends
}

// lock waits for an account's turn, which lasts until end is called.
func (t *accountLocks) lock(ctx context.Context, account string) (end func(), err error) {
	for {
		t.mu.Lock()
		over, taken := t.locked[account]
		if !taken {
			over = make(chan struct{})
			t.locked[account] = over
		}
		t.mu.Unlock()
		if !taken {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.locked, account)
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
