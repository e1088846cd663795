package auth

import (
	"context"
	"sync"
	"time"
)

const (
	// fetchPause is the shortest time between fetches, however many unknown keys are asked for.
	fetchPause = 5 * time.Second
	// keysFresh is how long keys are cached, and so how long a removed key may still work.
	keysFresh = 5 * time.Minute
	// keysUsable is how long cached keys are used while the URL is down.
	keysUsable = time.Hour
)

// keySet caches the keys at a JWKS URL. It fetches only when a login needs it, and concurrent
// logins share a fetch.
//
// The keyfunc library is not used. It delays start-up, makes logins queue for its rate limit or
// fail while another is fetching their key, and cannot tell an unknown key from a URL that is down.
type keySet struct {
	url      string
	now      func() time.Time
	lifetime context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu        sync.Mutex
	keys      []key
	fetchedAt time.Time     // When the last successful fetch ended.
	triedAt   time.Time     // When the last fetch ended.
	err       error         // The last fetch's error.
	fetching  chan struct{} // Closed when the fetch in progress ends. It is nil if there is none.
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

// find returns the keys that may match a key id, and fetches them if necessary. An empty id, on
// either side, matches any.
func (s *keySet) find(ctx context.Context, id string) ([]key, *Refusal) {
	keys, age, err := s.cached(id)
	switch {
	case len(keys) > 0 && age < keysFresh:
		return keys, nil
	case len(keys) > 0 && err != nil: // Do not make logins wait for a URL that is known to be down.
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
	// Unless the keys were fetched just now, this one may have been published since, so a retry may
	// work.
	return nil, &Refusal{Reason: unknownKey, Retry: !refreshed}
}

// cached returns the usable keys that match an id, their age, and the last fetch's error.
func (s *keySet) cached(id string) (keys []key, age time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	age = s.now().Sub(s.fetchedAt)
	for _, key := range s.keys {
		matches := id == "" || key.id == "" || key.id == id
		if matches && age < keysUsable {
			keys = append(keys, key)
		}
	}
	return keys, age, s.err
}

// refresh waits for a fetch to end. It returns false if it is too soon for one, or if ctx ends
// first.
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

// start returns a channel that is closed when the fetch in progress ends, and begins one if
// necessary. It returns nil if it is too soon to fetch again.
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
	s.triedAt = s.now()
	s.err = err
	if err == nil {
		s.keys = keys
		s.fetchedAt = s.triedAt
	}
	close(s.fetching)
	s.fetching = nil
}
