package node

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// enquiryTime is how long a party waits to hear whether another node has room for it, before it goes to see.
const enquiryTime = 2 * time.Second

// Enquire implements seat.Carrier.
func (m *member) Enquire(to tick.WorldID, size int, answer func(refusal string)) {
	go func() {
		ctx, cancel := context.WithTimeout(m.node.life, enquiryTime)
		defer cancel()
		refusal := m.vet(ctx, to, size)
		m.node.locked(func() { answer(refusal) })
	}()
}

func (m *member) vet(ctx context.Context, to tick.WorldID, size int) (refusal string) {
	secret := rules.IsSecret(to.Key)
	other, here, err := m.find(ctx, func(claims *cluster.Claims, done func(store.Outcome)) {
		if secret { // its kind is a guess
			claims.SeekKey(to.Key, done)
		} else {
			claims.Seek(store.ClaimKey{Kind: to.Kind, Key: to.Key}, done)
		}
	})
	if other != 0 {
		a, _ := m.ask(ctx, other, call{Verb: vetParty, To: to, Count: size})
		return a.Refusal
	}
	if secret && !here && err == nil {
		return rules.NoSuchWorld
	}
	return ""
}
