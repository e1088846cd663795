package certificates

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mholt/acmez/v3/acme"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

// slowStore counts reads of certificates, and delays their results.
type slowStore struct {
	store.Store
	delay       time.Duration
	reads       atomic.Int32
	reading     atomic.Int32
	overlapping atomic.Bool
}

func (s *slowStore) Certificate(ctx context.Context, name string) ([]byte, error) {
	s.reads.Add(1)
	if s.reading.Add(1) > 1 {
		s.overlapping.Store(true)
	}
	defer s.reading.Add(-1)
	stored, err := s.Store.Certificate(ctx, name)
	select {
	case <-time.After(s.delay):
		return stored, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func testDomain(saves store.Store) *domain { return newDomain(&Config{Store: saves}, "game.test") }

// flood asks for the answer to a challenge 1,000 times in a second, and returns the longest wait.
func flood(ctx context.Context, d *domain) (longest time.Duration) {
	var clients sync.WaitGroup
	waits := make([]time.Duration, 1000)
	for i := range waits {
		clients.Go(func() {
			began := time.Now()
			_, _ = d.answerChallenge(ctx)
			waits[i] = time.Since(began)
		})
		time.Sleep(time.Millisecond)
	}
	clients.Wait()
	return slices.Max(waits)
}

func TestFloodOfChallengesCausesFewReadsAndNoneWaitsLong(t *testing.T) {
	for _, delay := range []time.Duration{0, 20 * time.Millisecond, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			saves := &slowStore{Store: memory.New(), delay: delay}
			longest := flood(t.Context(), testDomain(saves))
			if reads := saves.reads.Load(); reads > 5 || saves.overlapping.Load() || longest > 4*time.Second {
				t.Errorf("with reads of %v: %d reads, overlapping: %v, longest wait: %v",
					delay, reads, saves.overlapping.Load(), longest)
			}
		})
	}
}

func TestEarlierHandshakeDoesNotHideANewProofFromTheAuthority(t *testing.T) {
	for _, delay := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			saves := memory.New()
			ordering := testDomain(saves)
			asked := testDomain(&slowStore{Store: saves, delay: delay})
			go func() { _, _ = asked.answerChallenge(t.Context()) }()
			synctest.Wait()

			err := solver{domain: ordering}.Present(t.Context(), acme.Challenge{KeyAuthorization: "proof"})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := asked.answerChallenge(t.Context()); err != nil {
				t.Errorf("with reads of %v: %v", delay, err)
			}
		})
	}
}

func TestClientThatHangsUpDoesNotSpoilTheAnswerForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := testDomain(&slowStore{Store: memory.New(), delay: 20 * time.Millisecond})
		err := solver{domain: d}.Present(t.Context(), acme.Challenge{KeyAuthorization: "proof"})
		if err != nil {
			t.Fatal(err)
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, _ = d.answerChallenge(brief)
		if _, err := d.answerChallenge(t.Context()); err != nil {
			t.Error(err)
		}
	})
}
