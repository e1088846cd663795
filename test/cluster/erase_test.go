package cluster_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/sim"
)

func TestErasure(t *testing.T) {
	failOnJoin := func(game *sim.Game) {
		for i := range game.Worlds {
			kind := &game.Worlds[i]
			kind.Handlers = append(slices.Clone(kind.Handlers),
				sim.OnJoin(func(w *sim.World, _ sim.Entity) { sim.Emit(w, Rumour{"a join"}) }),
				sim.OnEvent(func(*sim.World, Rumour) { panic("a bug") }))
		}
	}
	clears := func(world string) func(*fleet) {
		return func(f *fleet) {
			a, b := f.add(failOnJoin), f.add(failOnJoin)
			a.host("town/a")
			b.host(world)
			b.join(world)
			ann := b.join(world)
			inQuarantine := func() bool {
				var items json.RawMessage
				f.must(b.admin("quarantine", struct{}{}, &items))
				return strings.Contains(string(items), string(ann.Player()))
			}
			f.await("her event in the quarantine", inQuarantine)
			ann.do("go", "town/a")
			ann.awaitWorld("town/a")
			f.must(a.Erase(f.t.Context(), ann.Player()))
			f.await("the event's removal", func() bool { return !inQuarantine() })
		}
	}
	tell(t, map[string]func(*fleet){
		"ClearsTheQuarantineOfASavedWorldOnAnotherNode":    clears("town/b"),
		"ClearsTheQuarantineOfAnUnsavedWorldOnAnotherNode": clears("tent/b"),
	})
}
