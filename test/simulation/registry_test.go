package simulation_test

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// The registry's calls, with the database's faults.

func (d *database) Register(ctx context.Context, url string) (store.NodeID, error) {
	d.commits++
	return ask(ctx, d, "Register", func(ctx context.Context) (_ store.NodeID, err error) {
		d.node, err = d.Member.Register(ctx, url)
		return d.node, err
	})
}

func (d *database) Renew(ctx context.Context, id store.NodeID, status store.Status) ([]store.Node, error) {
	return ask(ctx, d, "Renew", func(ctx context.Context) ([]store.Node, error) { return d.Member.Renew(ctx, id, status) })
}

// Date is the database's, which no server's skew touches.
func (d *database) Date(ctx context.Context) (time.Time, error) {
	return ask(ctx, d, "Date", func(context.Context) (time.Time, error) { return d.server.began.Add(time.Since(d.server.began)), nil })
}

func (d *database) Nodes(ctx context.Context) ([]store.Node, error) {
	return ask(ctx, d, "Nodes", d.Member.Nodes)
}

func (d *database) Evict(ctx context.Context, node store.Node) error {
	return d.do(ctx, "Evict", true, func(ctx context.Context) error {
		d.server.note("%s expels node %d", d.server.address, node.ID)
		return d.Member.Evict(ctx, node)
	})
}

func (d *database) Exchange(ctx context.Context, id store.NodeID, batch store.Batch) (outcomes []store.Outcome, mail []store.Mail, err error) {
	err = d.do(ctx, "Exchange", len(batch.Ops) > 0, func(ctx context.Context) (err error) {
		outcomes, mail, err = d.Member.Exchange(ctx, id, batch)
		if err != nil {
			return err
		}
		for i, o := range batch.Ops {
			verb := []string{"claims", "seeks", "releases", "gives", "sends", "seeks the key of"}[o.Verb]
			d.server.note("%s as node %d %s %s%s for %d: %d", d.server.address, id, verb, o.Name, o.Letter, o.To, outcomes[i].Node)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return outcomes, mail, nil
}

func (d *database) Orphans(ctx context.Context, limit int) ([]store.ClaimKey, error) {
	return ask(ctx, d, "Orphans", func(ctx context.Context) ([]store.ClaimKey, error) { return d.Member.Orphans(ctx, limit) })
}

func (d *database) Claimed(ctx context.Context) ([]store.ClaimKey, error) {
	return ask(ctx, d, "Claimed", d.Member.Claimed)
}

func (d *database) NewPosts(ctx context.Context, id store.NodeID, mark uint64) (news []store.News, next uint64, err error) {
	news, err = ask(ctx, d, "NewPosts", func(ctx context.Context) (news []store.News, err error) {
		news, next, err = d.Member.NewPosts(ctx, id, mark)
		return news, err
	})
	if err != nil {
		return nil, mark, err
	}
	return news, next, nil
}
