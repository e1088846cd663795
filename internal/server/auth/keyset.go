package auth

import (
	"context"
	"sync"
	"time"
)

const (
	fetchPause = 5 * time.Second // between fetches, however many unknown keys are asked for
	keysFresh  = 5 * time.Minute // and so the longest that a removed key works
	keysUsable = time.Hour       // while the URL is down
)

// keySet follows the keys at a JWKS URL. It fetches only when a login needs it, and logins share a fetch.
//
// keyfunc's client is not used: it holds up the start, makes logins queue for its rate limit or fail while another is
// fetching their key, and cannot tell them an unknown key from a URL that is down.
type keySet struct {
	url      string
	now      func() time.Time
	lifetime context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu        sync.Mutex
	keys      []key
	fetchedAt time.Time     // when keys came
	triedAt   time.Time     // when the last fetch ended
	err       error         // that fetch's
	fetching  chan struct{} // closed when the fetch in progress ends; nil if there is none
}

func newKeySet(url string) *keySet {
	s := &keySet{url: url, now: time.Now}
	s.lifetime, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *keySet) close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

// find returns the keys with an id or with none, or all if it is empty.
func (s *keySet) find(ctx context.Context, id string) ([]key, *Refusal) {
	keys, age, err := s.cached(id)
	switch {
	case len(keys) > 0 && age < keysFresh:
		return keys, nil
	case len(keys) > 0 && err != nil: // logins do not wait for a URL that is known to be down
		s.start()
		return keys, nil
	}
	refreshed := s.refresh(ctx)
	keys, _, err = s.cached(id)
	switch {
	case ctx.Err() != nil:
		return nil, refuseForNow(accountsDown, ctx.Err())
	case len(keys) > 0:
		return keys, nil
	case err != nil:
		return nil, refuseForNow(accountsDown, err)
	}
	// Unless we have only just looked, the key may have been published since.
	return nil, &Refusal{Reason: unknownKey, Retry: !refreshed}
}

func (s *keySet) cached(id string) (keys []key, age time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	age = s.now().Sub(s.fetchedAt)
	for _, key := range s.keys {
		if (id == "" || key.id == "" || key.id == id) && age < keysUsable {
			keys = append(keys, key)
		}
	}
	return keys, age, s.err
}

// refresh waits for a fetch, and reports whether there was one.
func (s *keySet) refresh(ctx context.Context) bool {
	fetching := s.start()
	if fetching == nil {
		return false
	}
	select {
	case <-fetching:
		return true
	case <-ctx.Done():
		return false
	}
}

// start returns the fetch in progress, or begins one, or returns nil if it is too soon.
func (s *keySet) start() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetching == nil && s.now().Sub(s.triedAt) >= fetchPause && s.lifetime.Err() == nil {
		s.fetching = make(chan struct{})
		s.running.Go(func() { s.finish(fetchKeys(s.lifetime, s.url)) })
	}
	return s.fetching
}

func (s *keySet) finish(keys []key, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.triedAt, s.err = s.now(), err
	if err == nil {
		s.keys, s.fetchedAt = keys, s.triedAt
	}
	close(s.fetching)
	s.fetching = nil
}
