package node

import (
	"errors"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

const orphansAtOnce = 5000

// chores is the work that follows each renewal, and that may be slow.
type chores struct {
	*member
	t      *term
	mark   uint64 // for Registry.NewPosts
	looked time.Time
	dated  time.Time
	led    bool         // it leads, and has taken stock since it began to, and since a node last left
	nodes  []store.Node // as of the last time that it led
}

func (m *member) doChores(t *term) {
	c := chores{member: m, t: t}
	for woken(t.ctx, t.chores) {
		m.complain(t, "the cluster's chores failed, and will be tried again", errors.Join(c.checkDate(), c.learnShapes(), c.findPosts(), c.lead()))
	}
}

func (c *chores) learnShapes() error {
	if !c.t.newcomer.Swap(false) {
		return nil
	}
	err := c.node.archive.Refresh(c.t.ctx)
	c.misfits.Store(int32(c.node.archive.SchemaMismatches()))
	if err != nil {
		c.t.newcomer.Store(true)
	}
	return err
}

// findPosts makes up for the word of a stored post that NATS has lost, or that its sender did not live to give.
func (c *chores) findPosts() error {
	if time.Since(c.looked) < cluster.BeatPeriod*3/2 {
		return nil
	}
	news, next, err := c.Registry.NewPosts(c.t.ctx, c.t.id, c.mark)
	c.mark, c.looked = next, time.Now()
	for _, post := range news {
		if post.To == (tick.Address{}) {
			c.node.courier.rewind(c.t.ctx, post.Seq-1)
		} else {
			c.node.alertHere(post.To)
		}
	}
	return err
}

func (m *member) leads() (leads bool) {
	m.node.locked(func() { leads = m.term.ctx.Err() == nil && m.term.roster.Leads() })
	return leads
}

// lead finds nodes for the worlds that should be running, and are not.
func (c *chores) lead() error {
	if !c.leads() {
		c.led = false
		return nil
	}
	c.led = c.allStayed() && c.led
	orphans, err := c.Registry.Orphans(c.t.ctx, orphansAtOnce)
	c.rehome(orphans)
	if err != nil || c.led {
		return err
	}
	c.node.courier.rewind(c.t.ctx, 0)
	unfinished, err := c.node.archive.Unfinished(c.t.ctx)
	if err != nil {
		return err
	}
	claimed, err := c.Registry.Claimed(c.t.ctx)
	c.led = err == nil
	if c.led {
		running := map[store.ClaimKey]bool{}
		for _, name := range slices.Concat(claimed, orphans) {
			running[name] = true
		}
		c.rehome(slices.DeleteFunc(unfinished, func(name store.ClaimKey) bool { return running[name] }))
	}
	return err
}

// allStayed reports whether no node has left since the last call. One that has may have meant to try a world again.
func (c *chores) allStayed() bool {
	before := c.nodes
	c.node.locked(func() { c.nodes = c.t.roster.Nodes() })
	return !slices.ContainsFunc(before, func(old store.Node) bool {
		return !slices.ContainsFunc(c.nodes, func(now store.Node) bool { return now.ID == old.ID })
	})
}

func (c *chores) rehome(names []store.ClaimKey) {
	t := c.t
	c.node.locked(func() {
		for _, name := range names {
			c.claimWorld(t, name, true, func(node store.NodeID) { c.summonAt(t, node, sim.WorldID(name)) })
		}
	})
}
