package storetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

// AgreesWithMemoryCluster has three nodes make the same calls of a cluster's database and of the
// one in memory, which stands in for it in the simulation. connect returns a new member of one
// database, at first empty.
func AgreesWithMemoryCluster(t *testing.T, connect func() store.Member) {
	got, want := newFleet(t, connect), newFleet(t, memory.NewCluster().Connect)
	for range 600 {
		subject{t: t}.equal(got.step(), want.step())
	}
}

// fleet is a set of nodes that make random calls. Two fleets make the same calls for as long as
// they get the same answers.
type fleet struct {
	subject
	random  *rand.Rand
	members []*member
	posts   int
}

type member struct {
	store.Member
	id    store.NodeID
	batch store.Batch
	mail  []store.Mail
}

func newFleet(t *testing.T, connect func() store.Member) *fleet {
	f := &fleet{subject: subject{t: t}, random: rand.New(rand.NewPCG(1, 2))}
	for range 3 {
		m := &member{Member: connect()}
		f.register(m)
		f.members = append(f.members, m)
	}
	return f
}

func (f *fleet) register(m *member) {
	m.id = must(m.Register(f.t.Context(), "http://node"))
	m.batch = store.Batch{}
	m.mail = nil
}

func (f *fleet) name() store.ClaimKey {
	return store.ClaimKey{Kind: []string{"", "cave", "town"}[f.random.IntN(3)], Key: fmt.Sprint(f.random.IntN(2))}
}

func (f *fleet) member() *member { return f.members[f.random.IntN(len(f.members))] }

// step makes a call, and returns all that can be seen of what came of it.
func (f *fleet) step() []any {
	ctx, m := f.t.Context(), f.member()
	var result any
	var err error
	switch roll := f.random.IntN(20); {
	case roll < 10:
		result, err = f.exchange(m, roll == 0)
	case roll < 13:
		result, err = m.Renew(ctx, m.id, store.Status{Draining: f.random.IntN(3) == 0, Players: roll})
	case roll < 15:
		err = m.Evict(ctx, store.Node{ID: f.member().id, Beat: f.random.Int64N(3)})
	default:
		result, err = f.commit(m)
	}
	if errors.Is(err, store.ErrEvicted) {
		f.register(m)
	}
	if err != nil {
		result = nil
	}
	sorted := func(names []store.ClaimKey) []store.ClaimKey {
		return slices.SortedFunc(slices.Values(names), func(a, b store.ClaimKey) int {
			return strings.Compare(a.String(), b.String())
		})
	}
	return []any{result, fmt.Sprint(err), must(m.Nodes(ctx)), sorted(must(m.Orphans(ctx, 9))), sorted(must(m.Claimed(ctx)))}
}

// exchange sends a random batch. If again is set it repeats the last one, as after a lost answer.
func (f *fleet) exchange(m *member, again bool) (any, error) {
	if !again {
		m.batch = store.Batch{Number: m.batch.Number + 1}
		for _, item := range m.mail {
			m.batch.Read = append(m.batch.Read, item.ID)
		}
		for range f.random.IntN(5) {
			op := store.ClaimOp{
				Verb:  store.Verb(max(f.random.IntN(8)-2, 0)),
				Name:  f.name(),
				To:    f.member().id,
				Eager: f.random.IntN(2) == 0,
			}
			if op.Verb == store.Send {
				op.Name = store.ClaimKey{}
				op.Letter = []byte{byte(m.batch.Number)}
			}
			m.batch.Ops = append(m.batch.Ops, op)
		}
	}
	outcomes, mail, err := m.Exchange(f.t.Context(), m.id, m.batch)
	m.mail = slices.Clone(mail)
	for i := range mail {
		mail[i].ID = 0
	}
	return []any{outcomes, mail}, err
}

// commit saves or deletes a world, or sends a post and returns whether that is news to another
// member.
func (f *fleet) commit(m *member) (any, error) {
	ctx, name, other := f.t.Context(), f.name(), f.member()
	if name.Kind != "" && f.random.IntN(4) > 0 {
		stored, _, err := m.World(ctx, name)
		f.ok(err)
		change := save(name, stored.Serial+1)
		change.World.Delete = f.random.IntN(2) == 0
		return nil, m.Commit(ctx, change)
	}
	to := tick.Address{World: name}
	if name.Kind == "" {
		to = tick.Address{Player: name.Key}
	}
	_, mark, err := other.NewPosts(ctx, other.id, 0)
	f.ok(err)
	f.posts++
	change := send(post(fmt.Sprint(f.posts), to))
	change.Taken = []string{fmt.Sprint(f.posts - 1)}
	if err := m.Commit(ctx, change); err != nil {
		return nil, err
	}
	news, _, err := other.NewPosts(ctx, other.id, mark)
	return slices.ContainsFunc(news, func(n store.News) bool { return n.To == to }), err
}
