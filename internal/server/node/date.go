package node

import (
	"context"
	"time"
)

// datePeriod is how often a node of a cluster checks its date.
const datePeriod = 5 * time.Second

// date is what worlds, bans and tokens go by. In a cluster it is the database's, whatever the machine's clock says.
func (n *Node) date() time.Time {
	if n.cluster != nil {
		return n.cluster.calendar.Date(n.config.Clock())
	}
	return n.config.Clock()
}

func (m *member) learnDate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewTime)
	defer cancel()
	sent := m.node.config.Clock()
	date, err := m.Registry.Date(ctx)
	if err == nil {
		m.calendar.Learn(sent, m.node.config.Clock(), date)
	}
	return err
}

func (c *chores) checkDate() error {
	if time.Since(c.dated) < datePeriod {
		return nil
	}
	c.dated = time.Now()
	return c.learnDate(c.t.ctx)
}
