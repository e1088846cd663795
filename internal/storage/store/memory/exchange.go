package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/orrery/orrery/internal/storage/store"
)

func (m *member) Exchange(ctx context.Context, id store.NodeID, batch store.Batch) (outcomes []store.Outcome, mail []store.Mail, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		node := c.node(id)
		switch {
		case node == nil && len(batch.Ops) == 0:
			return nil
		case node == nil:
			return store.ErrEvicted
		case len(batch.Ops) > 0:
			if batch.Number > node.batch {
				node.batch, node.outcomes = batch.Number, c.carryOut(node, batch.Ops)
			}
			outcomes = node.outcomes
		}
		node.mail = slices.DeleteFunc(node.mail, func(item store.Mail) bool { return slices.Contains(batch.Read, item.ID) })
		mail = slices.Clone(node.mail)
		return nil
	})
	return outcomes, mail, err
}

// carryOut goes through orders by name, as PostgreSQL must, so that mail comes in the same order.
func (c *Cluster) carryOut(node *nodeState, orders []store.ClaimOp) []store.Outcome {
	places, outcomes := make([]int, len(orders)), make([]store.Outcome, len(orders))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int {
		return cmp.Or(cmp.Compare(orders[i].Name.Key, orders[j].Name.Key), cmp.Compare(orders[i].Name.Kind, orders[j].Name.Kind))
	})
	for _, i := range places {
		outcomes[i] = c.obey(node, orders[i])
	}
	return outcomes
}

func (c *Cluster) obey(from *nodeState, o store.ClaimOp) (outcome store.Outcome) {
	to, holder := c.node(o.To), c.claims[o.Name]
	if to == nil || o.Eager && to.Draining {
		to = from
	}
	post := func(name store.ClaimKey, letter []byte) {
		c.lastMail++
		to.mail = append(to.mail, store.Mail{ID: c.lastMail, From: from.ID, Name: name, Letter: letter})
	}
	switch {
	case o.Verb == store.Seek, o.Verb == store.Claim && holder != 0:
		outcome.Node = holder
	case o.Verb == store.Claim:
		c.claims[o.Name], outcome = to.ID, (store.Outcome{Node: to.ID, Made: true})
		if to != from {
			post(o.Name, nil)
		}
	case o.Verb == store.Release && holder == from.ID:
		delete(c.claims, o.Name)
	case o.Verb == store.Give && holder == from.ID:
		c.claims[o.Name], outcome.Node = to.ID, to.ID
		post(o.Name, nil)
	case o.Verb == store.Send:
		outcome.Node = to.ID
		post(store.ClaimKey{}, o.Letter)
	case o.Verb == store.SeekKey:
		for name, holder := range c.claims {
			if name.Kind != "" && name.Key == o.Name.Key {
				outcome.Node = max(outcome.Node, holder)
			}
		}
	}
	return outcome
}
