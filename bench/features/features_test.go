// Package features_test times each feature of the Go API at a usual size and at ten times that, in
// a saved world with a real stream and a Go client.
package features_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

type (
	Item  struct{ Kind, Count int32 }
	Ping  struct{}
	Shout struct{ Text string }
)

var byKind = sim.IndexBy(func(item Item) int32 { return item.Kind })

// scene is a world in which a feature is timed.
type scene struct {
	*sim.World
	game   *orrerytest.Game
	player *orrerytest.Player
	size   int
}

func newScene(b *testing.B, size int) scene {
	game := orrerytest.Start(b, sim.Game{
		Name: "features",
		Types: []sim.Type{
			motion.Types(),
			sim.Component[Item]("item", sim.Replicated),
			sim.Event[Ping]("ping"),
			sim.Message[Shout]("shout"),
		},
		Worlds: []sim.Kind{{
			Name:    "land",
			Systems: []sim.System{motion.Move},
			Handlers: []sim.Handler{
				sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position{}) }),
				sim.OnTimer(func(*sim.World, sim.Entity, Ping) {}),
				sim.OnEvent(func(*sim.World, Ping) {}),
			},
		}},
	})
	player := game.Join("ann")
	return scene{game.World(), game, player, size}
}

// side is the width of a square in which each entity has 50 px by 50 px.
func (s scene) side() float64 { return 50 * math.Sqrt(float64(s.size)) }

func (s scene) anywhere() space.Vec {
	return space.Vec{X: s.Rand().Float64() - 0.5, Y: s.Rand().Float64() - 0.5}.Scale(s.side())
}

// scatter spawns the scene's number of items all over it.
func (s scene) scatter(more ...any) (all []sim.Entity) {
	for i := range s.size {
		e := s.Spawn(sim.Position(s.anywhere()), Item{Kind: int32(i / 10)})
		s.Add(e, more...)
		all = append(all, e)
	}
	s.game.Step(2)
	return all
}

// fill spawns the scene's number of items inside an entity.
func (s scene) fill(parent sim.Entity) (all []sim.Entity) {
	for range s.size {
		all = append(all, s.SpawnIn(parent, Item{}))
	}
	s.game.Step(2)
	return all
}

// crowd adds one player for every 50 entities, all over the scene.
func (s scene) crowd() {
	for i := range s.size / 50 {
		p := s.game.Join(sim.PlayerID(strconv.Itoa(i)))
		s.Teleport(p.Entity(), s.anywhere().Scale(20))
	}
	s.game.Step(2)
}

func (s scene) pick(all []sim.Entity) sim.Entity { return all[s.Rand().IntN(len(all))] }

// ticking returns a function that makes a change, and runs a tick.
func (s scene) ticking(change func()) func() {
	return func() {
		change()
		s.game.Step(1)
	}
}

// features has a function for each feature, which fills a scene and returns one use of it.
var features = []struct {
	name  string
	start func(s scene) (use func())
}{
	{"SpawnAndDestroy", func(s scene) func() {
		all := s.scatter()
		return s.ticking(func() {
			i := s.Rand().IntN(len(all))
			s.Destroy(all[i])
			all[i] = s.Spawn(sim.Position(s.anywhere()), Item{})
		})
	}},
	{"ChangeInAFullBag", func(s scene) func() {
		all := s.fill(s.player.Entity())
		return s.ticking(func() { sim.Col[Item](s.World).Mut(s.pick(all)).Count++ })
	}},
	{"WalkWithAFullBag", func(s scene) func() {
		s.fill(s.player.Entity())
		s.Add(s.player.Entity(), motion.Velocity{X: 200})
		return s.ticking(func() {})
	}},
	{"ChangeTheHolderOfAFullChest", func(s scene) func() {
		chest := s.Spawn(sim.Position{}, Item{})
		s.fill(chest)
		return s.ticking(func() { sim.Col[Item](s.World).Mut(chest).Count++ })
	}},
	{"MoveBetweenFullChests", func(s scene) func() {
		chests := []sim.Entity{s.Spawn(sim.Position{}), s.Spawn(sim.Position{})}
		all := s.fill(chests[0])
		return s.ticking(func() { _ = s.SetParent(s.pick(all), s.pick(chests)) })
	}},
	{"TimersOfOneEntity", func(s scene) func() {
		e := s.Spawn(Item{})
		timers := make([]sim.Timer, s.size)
		for i := range timers {
			timers[i] = sim.After(s.World, e, time.Hour, Ping{})
		}
		return s.ticking(func() {
			i := s.Rand().IntN(len(timers))
			s.Cancel(timers[i])
			timers[i] = sim.After(s.World, e, time.Hour, Ping{})
		})
	}},
	{"TimersOfTheWorld", func(s scene) func() {
		for range s.size {
			sim.After(s.World, 0, time.Hour, Ping{})
		}
		return s.ticking(func() { sim.After(s.World, 0, time.Second, Ping{}) })
	}},
	{"Index", func(s scene) func() {
		all := s.scatter()
		return func() {
			kind := int32(s.Rand().IntN(s.size / 10))
			sim.Col[Item](s.World).Mut(s.pick(all)).Kind = kind
			byKind.Find(s.World, kind)
		}
	}},
	{"Within", func(s scene) func() {
		s.scatter()
		return func() { s.Within(s.anywhere(), 100) }
	}},
	{"WriteAndQueryInTurn", func(s scene) func() {
		all := s.scatter(motion.Round(8))
		return func() {
			s.Teleport(s.pick(all), s.anywhere())
			motion.Overlapping(s.World, s.anywhere(), 100)
			s.Within(s.anywhere(), 100)
		}
	}},
	{"LongRay", func(s scene) func() {
		s.scatter(motion.Round(8))
		return func() { motion.Ray(s.World, s.anywhere(), s.anywhere(), 0, nil) }
	}},
	{"LongRayInThePast", func(s scene) func() {
		s.scatter(motion.Round(8))
		s.game.Step(10)
		return func() { motion.Ago(s.World, 100*time.Millisecond).Ray(s.anywhere(), s.anywhere(), 0, nil) }
	}},
	{"LongLineOfSight", func(s scene) func() {
		s.scatter(motion.Box(16, 16), motion.Wall{})
		return func() { motion.LineOfSight(s.World, s.anywhere(), s.anywhere()) }
	}},
	{"ChangeAnAudience", func(s scene) func() {
		all := s.scatter(sim.Audience{Groups: sim.ListOf("red")})
		return s.ticking(func() {
			s.Add(s.pick(all), sim.Audience{Groups: sim.ListOf(strconv.Itoa(s.Rand().IntN(100)))})
		})
	}},
	{"SendNear", func(s scene) func() {
		s.scatter()
		s.crowd()
		self := s.player.Entity()
		return func() { sim.SendNear(s.World, self, 100, Shout{}, self) }
	}},
	{"Sees", func(s scene) func() {
		all := s.scatter()
		self := s.player.Entity()
		return func() { s.Sees(self, s.pick(all)) }
	}},
	{"JoinAndLeave", func(s scene) func() {
		for range s.size {
			s.Spawn(sim.Position{X: 5000, Y: s.anywhere().Y}, Item{})
		}
		return s.ticking(func() { s.game.Join("bob").Leave() })
	}},
	{"ClientGet", func(s scene) func() {
		all := s.scatter()
		view := s.player.View()
		return func() { client.Get[Item](view, s.pick(all)) }
	}},
	{"ClientAllOfAFewAmongMany", func(s scene) func() {
		s.fill(s.player.Entity())
		view := s.player.View()
		return func() {
			for range client.All[sim.Position](view) {
			}
		}
	}},
	{"ClientAllInView", func(s scene) func() {
		s.scatter()
		view := s.player.View()
		return func() {
			for range client.All[Item](view) {
			}
		}
	}},
}

func BenchmarkFeature(b *testing.B) {
	for _, feature := range features {
		for _, size := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(feature.name, "/", size), func(b *testing.B) {
				s := newScene(b, size)
				use := feature.start(s)
				use()                       // The first use may build an index.
				s.game.Run(2 * time.Second) // The first save has everything in it.
				b.ReportAllocs()
				for b.Loop() {
					use()
				}
			})
		}
	}
}
