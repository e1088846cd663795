package saving

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// These benchmarks measure a server process while it saves. Each turn of their loops takes a second,
// so run them with -benchtime 60x.

type (
	Purse struct{ Gold int }
	Item  struct{ Wear int }
	// Bag names a player's first item. The others have the ids that follow it.
	Bag struct{ First sim.Entity }

	Earn struct{} // Earn is durable.
	Tip  struct{}
	Use  struct{}
)

func addGold[Command any](w *sim.World, player sim.Entity, _ Command) error {
	sim.Col[Purse](w).Mut(player).Gold++
	return nil
}

// driftingQuarry has that many rocks awake. One in a hundred moves, and those are picked at random.
func driftingQuarry(rocks int) sim.Game {
	g := quarry(false,
		sim.OnStart(func(w *sim.World) {
			for i := range rocks {
				rock := w.Spawn(Rock{int32(i)}, sim.Position{X: float64(i % 1000 * 50), Y: float64(i / 1000 * 50)})
				if w.Rand().IntN(100) == 0 {
					w.Add(rock, motion.Velocity{X: 30, Y: 10})
				}
			}
		}),
		sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, sim.Position{}, Purse{}) }),
		sim.OnCommand(addGold[Earn]))
	g.Types = append(g.Types, motion.Types(), sim.Component[Purse]("purse"), sim.Command[Earn]("earn", sim.Durable))
	g.Worlds[0].Systems = []sim.System{motion.Move}
	return g
}

// packers gives each player that many items, each of which is an entity.
func packers(items int) sim.Game {
	g := quarry(false,
		sim.OnCreate(func(w *sim.World, player sim.Entity) {
			made := make([]sim.Entity, items)
			for i := range made {
				made[i] = w.SpawnIn(player, Item{})
			}
			w.Add(player, sim.Position{}, motion.Speed{Max: 200}, Purse{}, Bag{made[0]})
		}),
		sim.OnCommand(addGold[Earn]),
		sim.OnCommand(addGold[Tip]),
		sim.OnCommand(func(w *sim.World, player sim.Entity, _ Use) error {
			first := sim.Col[Bag](w).Get(player).First
			sim.Col[Item](w).Mut(first+sim.Entity(w.Rand().IntN(items))).Wear++
			return nil
		}))
	g.Types = append(g.Types, motion.Types(),
		sim.Component[Purse]("purse", sim.OwnerOnly), sim.Component[Item]("item", sim.OwnerOnly), sim.Component[Bag]("bag"),
		sim.Command[Earn]("earn", sim.Durable), sim.Command[Tip]("tip"), sim.Command[Use]("use"))
	g.Worlds[0].Systems = []sim.System{motion.Steer, motion.Move}
	return g
}

// startPlaying serves a game to some players, and returns once the world's first saves are through.
func startPlaying(b *testing.B, name string, size, count int) (*server, []*client.Client) {
	s := serve(b, b.TempDir(), name, size)
	options := client.Options{Transport: client.WebSocket} // The dearer transport would hide the saves.
	players := make([]*client.Client, count)
	for i := range players {
		var err error
		players[i], err = client.Connect(b.Context(), games[name](size), s.url, options)
		must(b, err)
		b.Cleanup(players[i].Close)
		must(b, players[i].Command(b.Context(), Earn{}))
	}
	time.Sleep(3 * time.Second)
	return s, players
}

func BenchmarkScatteredMovers(b *testing.B) {
	s, _ := startPlaying(b, "drift", 1_000_000, 1)
	defer s.stop()
	s.measure(func(int) {})
}

// One player sends a durable command at a random moment of each second.
func BenchmarkDurableCommandAmongMovers(b *testing.B) {
	s, players := startPlaying(b, "drift", 1_000_000, 1)
	defer s.stop()
	var waits []time.Duration
	s.measure(func(int) {
		time.Sleep(rand.N(time.Second))
		began := time.Now()
		must(b, players[0].Command(b.Context(), Earn{}))
		waits = append(waits, time.Since(began))
	})
	slices.Sort(waits)
	b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "ms-median")
	b.ReportMetric(float64(waits[len(waits)-1].Milliseconds()), "ms-worst")
}

// Ten players walk to and fro. Each second, each may also change one item, or their purse.
func BenchmarkWalkingWithItems(b *testing.B) {
	for _, c := range []struct {
		name    string
		command any
	}{{"only-walking", nil}, {"changing-an-item", Use{}}, {"changing-a-purse", Tip{}}} {
		for _, items := range []int{10, 10_000} {
			b.Run(fmt.Sprint(c.name, "/", items), func(b *testing.B) {
				s, players := startPlaying(b, "packers", items, 10)
				defer s.stop()
				s.measure(func(second int) {
					for _, player := range players {
						must(b, player.Input(motion.Steering{X: float64(second/5%2*2 - 1)}))
						if c.command != nil {
							must(b, player.Command(b.Context(), c.command))
						}
					}
				})
			})
		}
	}
}
