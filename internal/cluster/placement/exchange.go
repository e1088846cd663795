package placement

import (
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// A node looks this often for mail of which it has had no word.
	mailPeriod           = 500 * time.Millisecond
	mailPeriodWithoutBus = 50 * time.Millisecond

	// longestExchange is the most time for one try, after shorter tries have run out of time.
	longestExchange = 16 * lease.CallTime
)

// Bus is the quick way to tell another node that it has mail.
type Bus interface {
	Down() bool
	Tell(node store.NodeID, call rpc.Call)
}

// MailReader prepares to act on the letters in a node's mail, and may wait for the store to do so. It
// fails only if the epoch ends. act is called with the directory's lock held, and afterwards without it.
type MailReader func(e *Epoch, mail []store.Mail) (act, afterwards func(), err error)

// Exchanger takes a node's operations to the registry, and brings back their outcomes and its mail.
type Exchanger struct {
	Directory *players.Directory
	Registry  store.Registry
	Bus       Bus
	ReadMail  MailReader
}

// Run exchanges one batch at a time, until the epoch ends.
func (x Exchanger) Run(e *Epoch) {
	for !e.Lapsed() {
		period := mailPeriod
		if x.Bus.Down() {
			period = mailPeriodWithoutBus
		}
		select {
		case <-e.exchangeNow:
		case <-time.After(period):
		case <-e.Context.Done():
		}
		if err := x.exchange(e); err != nil {
			// The lease is over, and this batch must be its last.
			e.RenewNow()
			<-e.Context.Done()
		}
	}
}

func (x Exchanger) exchange(e *Epoch) error {
	var batch store.Batch
	x.Directory.Do(func() { batch = e.Claims.Batch() })
	outcomes, mail, err := x.send(e, batch)
	if err != nil {
		return err
	}
	x.notifyAddressees(e, batch, outcomes)
	act, afterwards, err := x.ReadMail(e, mail)
	if err != nil {
		return err
	}
	x.Directory.Do(func() {
		e.Claims.Settle(outcomes, mail, act)
		e.Flush()
	})
	afterwards()
	return nil
}

// send tries a batch until it goes through, or the lease is over.
func (x Exchanger) send(e *Epoch, batch store.Batch) (outcomes []store.Outcome, mail []store.Mail, err error) {
	timeout := lease.CallTime
	try := func() (err error) {
		ctx, cancel := context.WithTimeout(e.Context, timeout)
		defer cancel()
		outcomes, mail, err = x.Registry.Exchange(ctx, e.ID, batch)
		if ctx.Err() != nil {
			timeout = min(2*timeout, longestExchange) // Neither a batch nor the mail can be made smaller.
		}
		return err
	}
	err = wait.Retry(e.Context, try, func(err error) bool {
		e.Warn("the cluster's directory could not be reached", err)
		return !errors.Is(err, store.ErrEvicted)
	})
	return outcomes, mail, err
}

func (x Exchanger) notifyAddressees(e *Epoch, batch store.Batch, outcomes []store.Outcome) {
	told := map[store.NodeID]bool{e.ID: true}
	for i, outcome := range outcomes {
		if batch.Ops[i].Verb == store.Send && !told[outcome.Node] {
			told[outcome.Node] = true
			x.Bus.Tell(outcome.Node, rpc.Call{Verb: rpc.ReadMail})
		}
	}
}
