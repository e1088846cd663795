package cluster_test

import (
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

func TestLinkedAccount(t *testing.T) {
	findAnn := func(game *sim.Game) {
		kind := &game.Worlds[0]
		kind.Handlers = append(kind.Handlers[:len(kind.Handlers):len(kind.Handlers)], sim.OnJoin(func(w *sim.World, e sim.Entity) {
			if w.PlayerEntity("account:ann") == e {
				sim.Col[Purse](w).Mut(e).Coins++
			}
		}))
	}
	tell(t, map[string]func(*fleet){
		"IsKnownByItsOwnIDOnEveryNode": func(f *fleet) {
			a, b := f.add(findAnn), f.add(findAnn)
			a.host("town/a")
			b.host("town/b")
			ann, err := a.tryJoin("town/a", client.Options{Token: "ann", GuestToken: a.join("town/a").Token()})
			f.must(err)
			ann.do("go", "town/b")
			ann.awaitWorld("town/b")
			f.equal("the joins in which she was found by her account", ann.purse(), 1)
			_, err = a.Character(f.t.Context(), "account:ann")
			f.must(err)
			f.must(a.admin("ban", map[string]string{"player": "account:ann"}, nil))
			ann.awaitEnd("kicked")
			f.must(a.Erase(f.t.Context(), "account:ann"))
			_, err = b.tryJoin("town/b", client.Options{Token: "ann"})
			f.says(err, "banned")
		},
	})
}
