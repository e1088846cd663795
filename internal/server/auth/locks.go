package auth

import (
	"context"
	"sync"
)

// accountLocks makes the logins of one account run one at a time on this server.
type accountLocks struct {
	mu     sync.Mutex
	locked map[string]chan struct{} // Each channel is closed when its account is unlocked.
}

// lock waits until an account is free, and holds it until unlock is called.
func (l *accountLocks) lock(ctx context.Context, account string) (unlock func(), err error) {
	for {
		l.mu.Lock()
		unlocked, held := l.locked[account]
		if !held {
			unlocked = make(chan struct{})
			l.locked[account] = unlocked
		}
		l.mu.Unlock()
		if !held {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.locked, account)
				close(unlocked)
			}, nil
		}
		select {
		case <-unlocked:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
