package claims

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/orrery/orrery/internal/storage/store"
)

// registry is the rules of store.Registry's Exchange, with no faults.
type registry struct {
	holders map[store.ClaimKey]store.NodeID
	mail    map[store.NodeID][]store.Mail
	last    int64
}

func (r *registry) exchange(me store.NodeID, batch store.Batch) (outcomes []store.Outcome, mail []store.Mail) {
	post := func(to store.NodeID, m store.Mail) {
		r.last++
		m.ID = r.last
		r.mail[to] = append(r.mail[to], m)
	}
	for _, o := range batch.Ops {
		holder := r.holders[o.Name]
		switch {
		case o.Verb == store.Claim && holder == 0, o.Verb == store.Give && holder == me:
			r.holders[o.Name] = o.To
			if o.To != me || o.Verb == store.Give {
				post(o.To, store.Mail{Name: o.Name})
			}
		case o.Verb == store.Release && holder == me:
			delete(r.holders, o.Name)
		case o.Verb == store.Send:
			post(o.To, store.Mail{Letter: o.Letter})
		}
		outcomes = append(outcomes, store.Outcome{Node: r.holders[o.Name]})
	}
	r.mail[me] = slices.DeleteFunc(r.mail[me], func(m store.Mail) bool { return slices.Contains(batch.Read, m.ID) })
	return outcomes, slices.Clone(r.mail[me])
}

// peer is a node whose exchanges go in three steps, between any of which anything may happen.
type peer struct {
	*Table
	step     int
	batch    store.Batch
	outcomes []store.Outcome
	mail     []store.Mail
}

func (p *peer) advance(r *registry, open func()) {
	p.step++
	switch p.step % 3 {
	case 1:
		p.batch = p.Batch()
	case 2:
		p.outcomes, p.mail = r.exchange(p.self, p.batch)
	default:
		p.Settle(p.outcomes, p.mail, open)
	}
}

func TestNodeNeverBelievesItHasWhatAnotherHas(t *testing.T) {
	names := []store.ClaimKey{Seat("ann"), {Kind: "town", Key: "0"}}
	rapid.Check(t, func(t *rapid.T) {
		r := &registry{holders: map[store.ClaimKey]store.NodeID{}, mail: map[store.NodeID][]store.Mail{}}
		peers := []*peer{{Table: NewTable(1)}, {Table: NewTable(2)}}
		unanswered := 0
		for range 300 {
			choice := rapid.IntRange(0, 63).Draw(t, "choice")
			p, name, to := peers[choice&1], names[choice>>1&1], store.NodeID(1+choice>>2&1)
			passOn := func() {
				if p.Has(name) {
					p.Send(to, false, []byte("letter"), []store.ClaimKey{name}, nil)
				}
			}
			switch choice >> 3 {
			case 0, 1:
				unanswered++
				p.Claim(name, to, func(outcome store.Outcome) {
					unanswered--
					if (outcome.Node == p.self) != p.Has(name) {
						t.Fatalf("node %d was told that %v is node %d's", p.self, name, outcome.Node)
					}
				})
			case 2:
				passOn()
			case 3:
				if p.Has(name) {
					p.Release(name)
				}
			case 4:
				p.advance(r, passOn)
			default:
				p.advance(r, func() {})
			}
			for _, name := range names {
				if p.Has(name) && r.holders[name] != p.self {
					t.Fatalf("node %d believes that it has %v, which is node %d's", p.self, name, r.holders[name])
				}
			}
		}
		for range 30 {
			for _, p := range peers {
				p.advance(r, func() {})
			}
		}
		for name, holder := range r.holders {
			if !peers[holder-1].Has(name) {
				t.Fatalf("node %d does not know that it has %v, and so would never release it", holder, name)
			}
		}
		if unanswered > 0 {
			t.Fatalf("%d claims were never answered", unanswered)
		}
	})
}

func gained(names ...store.ClaimKey) *Table {
	c := NewTable(1)
	for _, name := range names {
		c.Settle(nil, []store.Mail{{Name: name}}, func() {})
	}
	return c
}

func TestOnlyAClaimThatHasLainIdleIsReleased(t *testing.T) {
	used, asked, idle := Seat("used"), Seat("asked"), Seat("idle")
	c, now := gained(used, asked, idle), time.Unix(1e9, 0)
	inUse := func(name store.ClaimKey) bool { return name == used }
	c.Sweep(now, inUse)
	c.Claim(asked, 1, func(store.Outcome) {})
	c.Sweep(now.Add(idleTime-1), inUse)
	if c.Waiting() {
		t.Error("released early")
	}
	c.Sweep(now.Add(idleTime), inUse)
	if orders := c.Batch().Ops; len(orders) != 1 || orders[0].Verb != store.Release || orders[0].Name != idle || c.Has(idle) {
		t.Errorf("ordered %v", orders)
	}
}

func TestSeatThatWasAwayMeanwhileHasNotBeenHad(t *testing.T) {
	stayed, roamed := Seat("stayed"), Seat("roamed")
	c := gained(stayed, roamed)
	mark := c.Mark()
	c.Send(2, false, []byte("letter"), []store.ClaimKey{roamed}, nil)
	c.Settle(make([]store.Outcome, len(c.Batch().Ops)), []store.Mail{{Name: roamed}}, func() {})
	if !c.HasHad(stayed, mark) || !c.Has(roamed) || c.HasHad(roamed, mark) {
		t.Error("what was read at the mark would be trusted wrongly")
	}
}

func TestEndOfTheLeaseAnswersAllWhoWait(t *testing.T) {
	c := gained(Seat("held"))
	var told []store.NodeID
	tell := func(outcome store.Outcome) { told = append(told, outcome.Node) }
	c.Claim(Seat("sent"), 1, tell)
	c.Batch()
	c.Claim(Seat("queued"), 1, tell)
	c.End()
	c.Claim(Seat("held"), 1, tell)
	c.Settle([]store.Outcome{{Node: 1}}, []store.Mail{{Name: Seat("late")}}, func() { t.Error("a letter was opened") })
	if fmt.Sprint(told) != "[0 0 0]" || c.Has(Seat("late")) {
		t.Errorf("told %v", told)
	}
}
