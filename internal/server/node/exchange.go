package node

import (
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// How often a node looks for mail of which it has had no word.
const mailPeriod, mailPeriodWithoutBus = 500 * time.Millisecond, 50 * time.Millisecond

// longestExchange is the most time for one try, after shorter ones have run out of it.
const longestExchange = 16 * controlTime

// exchangeAll takes the node's orders to the registry, and brings back their outcomes and its mail, one batch at a time.
func (m *member) exchangeAll(t *term) {
	for t.ctx.Err() == nil {
		period := mailPeriod
		if m.busDown.Load() {
			period = mailPeriodWithoutBus
		}
		select {
		case <-t.exchange:
		case <-time.After(period):
		case <-t.ctx.Done():
		}
		m.exchange(t)
	}
}

func (m *member) exchange(t *term) {
	n := m.node
	var batch store.Batch
	n.locked(func() { batch = t.claims.Batch() })
	var outcomes []store.Outcome
	var mail []store.Mail
	var letters []opened
	within := controlTime
	err := retry(t.ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(t.ctx, within)
		defer cancel()
		outcomes, mail, err = m.Registry.Exchange(ctx, t.id, batch)
		if ctx.Err() != nil {
			within = min(2*within, longestExchange) // neither a batch nor the mail can be made smaller
		}
		return err
	}, func(err error) bool {
		m.complain(t, "the cluster's directory could not be reached", err)
		return !errors.Is(err, store.ErrEvicted)
	})
	if err == nil {
		m.wakeAddressees(t, batch, outcomes)
		letters, err = m.read(t, mail)
	}
	if err != nil { // the term is over, and this batch must be its last
		signal(t.renew)
		<-t.ctx.Done()
		return
	}
	n.locked(func() {
		t.claims.Settle(outcomes, mail, func() {
			for _, l := range letters {
				m.act(t, l)
			}
		})
		t.flush()
	})
	for _, l := range letters {
		m.open(l.Open)
	}
}

func (m *member) wakeAddressees(t *term, batch store.Batch, outcomes []store.Outcome) {
	woken := map[store.NodeID]bool{t.id: true}
	for i, outcome := range outcomes {
		if batch.Ops[i].Verb == store.Send && !woken[outcome.Node] {
			woken[outcome.Node] = true
			m.tell(outcome.Node, call{Verb: readMail})
		}
	}
}
