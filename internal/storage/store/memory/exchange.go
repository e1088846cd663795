package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/orrery/orrery/internal/storage/store"
)

func (m *member) Exchange(
	ctx context.Context, id store.NodeID, batch store.Batch,
) (outcomes []store.Outcome, mail []store.Mail, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		node := c.node(id)
		switch {
		case node == nil && len(batch.Ops) == 0:
			return nil
		case node == nil:
			return store.ErrEvicted
		case len(batch.Ops) > 0:
			if batch.Number > node.batch {
				node.batch = batch.Number
				node.outcomes = c.applyOps(node, batch.Ops)
			}
			outcomes = node.outcomes
		}
		node.mail = slices.DeleteFunc(node.mail, func(item store.Mail) bool {
			return slices.Contains(batch.Read, item.ID)
		})
		mail = slices.Clone(node.mail)
		return nil
	})
	return outcomes, mail, err
}

// applyOps applies the operations in order of name, as PostgreSQL must, so that both databases
// deliver mail in the same order.
func (c *Cluster) applyOps(node *nodeState, ops []store.ClaimOp) []store.Outcome {
	order := make([]int, len(ops))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := ops[i].Name, ops[j].Name
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Kind, b.Kind))
	})
	outcomes := make([]store.Outcome, len(ops))
	for _, i := range order {
		outcomes[i] = c.applyOp(node, ops[i])
	}
	return outcomes
}

func (c *Cluster) applyOp(from *nodeState, op store.ClaimOp) (outcome store.Outcome) {
	holder := c.claims[op.Name]
	to := c.node(op.To)
	if to == nil || op.Eager && to.Draining {
		to = from
	}
	sendMail := func(name store.ClaimKey, letter []byte) {
		c.lastMail++
		to.mail = append(to.mail, store.Mail{ID: c.lastMail, From: from.ID, Name: name, Letter: letter})
	}
	switch {
	case op.Verb == store.Seek, op.Verb == store.Claim && holder != 0:
		outcome.Node = holder
	case op.Verb == store.Claim:
		c.claims[op.Name] = to.ID
		outcome = store.Outcome{Node: to.ID, Made: true}
		if to != from {
			sendMail(op.Name, nil)
		}
	case op.Verb == store.Release && holder == from.ID:
		delete(c.claims, op.Name)
	case op.Verb == store.Give && holder == from.ID:
		c.claims[op.Name] = to.ID
		outcome.Node = to.ID
		sendMail(op.Name, nil)
	case op.Verb == store.Send:
		outcome.Node = to.ID
		sendMail(store.ClaimKey{}, op.Letter)
	case op.Verb == store.SeekKey:
		for name, holder := range c.claims {
			if name.Kind != "" && name.Key == op.Name.Key {
				outcome.Node = max(outcome.Node, holder)
			}
		}
	}
	return outcome
}
