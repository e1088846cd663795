package storetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

// agreesWithMemory makes the same changes to a store and to the one in memory. They are drawn from
// so few names that their parts collide, which is where games that are tested on one store and
// served from another would differ.
func agreesWithMemory(t *testing.T, open func(t *testing.T) store.Store) {
	s, model := subject{open(t), t}, subject{memory.New(), t}
	defer s.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		account, player := fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(3))
		s.fails(s.Link(t.Context(), account, player), errors.Unwrap(model.Link(t.Context(), account, player)))
		change := randomChange(random, model)
		s.fails(s.Commit(t.Context(), change), errors.Unwrap(model.Commit(t.Context(), change)))
		s.equal(withoutSeq(s.contents()), withoutSeq(model.contents()))
	}
}

func randomChange(random *rand.Rand, model subject) (change store.Change) {
	name := func() string { return fmt.Sprint(random.IntN(3)) }
	step := func() int64 { return []int64{1, 1, 1, 1, 1, 1, 0, 2}[random.IntN(8)] }
	if random.IntN(4) > 0 {
		stored, _, err := model.World(model.t.Context(), tick.WorldID{Kind: "k", Key: name()})
		model.ok(err)
		change = save(stored.Name, stored.Serial+step())
		change.World.Delete = random.IntN(8) == 0
		for range random.IntN(5) {
			data := [][]byte{nil, {}, []byte(name())}[random.IntN(3)]
			change.World.Rows = append(change.World.Rows, store.Row{Home: random.Int64N(2), Block: random.Int64N(2), Data: data})
		}
	}
	for range random.IntN(3) {
		stored := model.character(name())
		written := character(stored.Player, stored.Version+step())
		written.KeptPieces = []int{0, 0, 0, 0, 1, 2}[random.IntN(6)]
		written.Piece = [][]byte{nil, []byte(name())}[random.IntN(2)]
		change.Characters = append(change.Characters, written)
	}
	for range random.IntN(3) {
		to := []tick.Address{listeners, {World: town}, {Player: name()}, {Player: name(), World: town}}[random.IntN(4)]
		change.Posts = append(change.Posts, post(name(), to))
	}
	if random.IntN(4) == 0 {
		change.Erase = []string{name()}
	}
	if random.IntN(2) == 0 {
		change.Taken = []string{name()}
	}
	return change
}

// withoutSeq leaves only the order of posts, since a store may skip numbers.
func withoutSeq(contents []any) []any {
	for i, thing := range contents {
		if p, ok := thing.(store.Post); ok {
			p.Seq = 0
			contents[i] = p
		}
	}
	return contents
}
