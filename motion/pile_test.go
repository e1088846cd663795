package motion_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// collectors are the two ways to write a handler that gives coins to whoever keeps a score.
var collectors = map[string]sim.Handler{
	"OnContact": motion.OnContact[Coin, Score](collect),
	"OnEvent": sim.OnEvent(func(w *sim.World, c motion.Contact) {
		if sim.Col[Coin](w).Has(c.Sensor) && sim.Col[Score](w).Has(c.Body) {
			collect(w, c.Sensor, c.Body)
		}
	}),
}

func startWith(t testing.TB, handlers ...sim.Handler) (*orrerytest.Game, *sim.World) {
	g := orrerytest.StartWith(t, newGame(nil, handlers...), orrerytest.Options{KeepAwake: true})
	return g, g.World()
}

func dropCoins(w *sim.World, count int, where sim.Position) (last sim.Entity) {
	for range count {
		last = w.Spawn(where, motion.Round(4), motion.Sensor{}, Coin{})
	}
	return last
}

func TestAPileOfCoinsIsCheckedAgainstPlayersOnly(t *testing.T) {
	for name, handler := range collectors {
		t.Run(name, func(t *testing.T) {
			g, w := startWith(t, handler)
			far, near := g.Join("far"), g.Join("near")
			w.Teleport(near.Entity(), v(2, 0))
			w.Add(near.Entity(), motion.Sensor{}) // A player may be a sensor too.
			coin := dropCoins(w, 1000, at(18, 0))
			g.Step(1)
			_, pairs := motion.Work(w)
			expect(t, "pairs, which are the two players", pairs, 1)
			expect(t, "what a coin touches", motion.Touching(w, coin).Len(), 999)

			far.Input(motion.Steering{X: 1})
			near.Input(motion.Steering{X: 1})
			g.Step(1)
			score := sim.Col[Score](w)
			scores := []Score{score.Get(far.Entity()), score.Get(near.Entity())}
			expect(t, "scores", scores, []Score{{0}, {1000}})
		})
	}
}

func TestAPileNoticesPlayersWithoutAHandler(t *testing.T) {
	g, w := startWith(t)
	dropCoins(w, 1000, at(100, 0))
	player := g.Join("ann").Entity()
	g.Step(1)
	w.Teleport(player, v(100, 0))
	g.Step(2)
	contacts := orrerytest.Events[motion.Contact](g)
	expect(t, "contacts", len(contacts), 1000)
	for _, contact := range contacts {
		expect(t, "the body", contact.Body, player)
	}
}

func TestGainingAComponentIsAContactOnlyForABodyThatWasNotNoticed(t *testing.T) {
	hits := map[sim.Entity]int{}
	hit := func(_ *sim.World, _, body sim.Entity) { hits[body]++ }
	ignore := func(*sim.World, sim.Entity, sim.Entity) {}
	g, w := startWith(t, motion.OnContact[Coin, Health](hit), motion.OnContact[Coin, Shot](ignore))
	player := g.Join("ann").Entity()
	rock := w.Spawn(at(0, 0), motion.Round(4))
	shot := w.Spawn(at(0, 0), motion.Round(4), Shot{})
	dropCoins(w, 100, at(0, 0))
	g.Step(1)
	for _, e := range []sim.Entity{player, rock, shot} {
		w.Add(e, Health{})
	}
	g.Step(1)
	expect(t, "hits", hits, map[sim.Entity]int{rock: 100})
}

// logged is a test that keeps what is logged to it.
type logged struct {
	testing.TB
	lines []string
}

func (l *logged) Logf(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func TestAHandlerOfEveryContactIsWarnedOfTheFirstPile(t *testing.T) {
	for name, want := range map[string]int{"OnEvent": 1, "OnContact": 0} {
		log := &logged{TB: t}
		g, w := startWith(log, collectors[name])
		warnings := func() int { return strings.Count(fmt.Sprint(log.lines), "motion.OnContact") }
		dropCoins(w, 65, at(0, 0))
		g.Step(1)
		expect(t, name+": warnings without a pile", warnings(), 0)
		for i := range 3 {
			dropCoins(w, 100, at(float64(100*i), 0))
			g.Step(1)
			expect(t, name+": warnings", warnings(), want)
		}
	}
}

func TestAPileThatGrowsSlowlyStopsListingItself(t *testing.T) {
	g, w := startWith(t, collectors["OnContact"])
	for range 200 {
		dropCoins(w, 1, at(0, 0))
		g.Step(1)
	}
	expect(t, "contacts", len(orrerytest.Events[motion.Contact](g)), 65*64)
	expect(t, "listed", motion.Listed(w), 0)
}

func TestASensorThatLeavesAPileNoticesEverythingAgain(t *testing.T) {
	g, w := startWith(t)
	coin := dropCoins(w, 100, at(0, 0))
	rock := w.Spawn(at(200, 0), motion.Round(4))
	g.Step(1)
	w.Add(coin, perTick(100, 0))
	g.Step(1)
	orrerytest.Events[motion.Contact](g)
	g.Step(1)
	expectContacts(t, g, "contacts", motion.Contact{Sensor: coin, Body: rock})
}

func TestASensorAtRestLeavesAPileThatIsGone(t *testing.T) {
	g, w := startWith(t)
	trap := w.Spawn(at(0, 0), motion.Round(4), motion.Sensor{})
	thrown := dropCoins(w, 100, at(0, 0))
	rock := w.Spawn(at(200, 0), motion.Round(4))
	g.Step(1)
	w.Teleport(thrown, v(200, 0))
	g.Step(31)
	expectContacts(t, g, "contacts of the coin", motion.Contact{Sensor: thrown, Body: rock})
	expect(t, "piled while the heap is there", motion.Piled(w), 100)

	for _, coin := range slices.Collect(sim.Join(sim.Col[Coin](w))) {
		w.Destroy(coin)
	}
	g.Step(31)
	expect(t, "piled once it is gone", motion.Piled(w), 0)
	w.Teleport(rock, v(0, 0))
	g.Step(1)
	expectContacts(t, g, "contacts of the trap", motion.Contact{Sensor: trap, Body: rock})
}

func TestAPileWhoseItemsMergeIsWorkedOffOverSeveralTicks(t *testing.T) {
	merge := func(w *sim.World, _, other sim.Entity) { w.Destroy(other) }
	g, w := startWith(t, motion.OnContact[Coin, Coin](merge))
	dropCoins(w, 1100, at(0, 0))
	dropCoins(w, 100, at(500, 0))
	g.Step(1)
	expect(t, "coins after one tick", sim.Col[Coin](w).Len(), 101)
	g.Step(1)
	expect(t, "coins after two", sim.Col[Coin](w).Len(), 2)
}

func TestWhatPassesThroughAPileIsNotPutOffWithTheRest(t *testing.T) {
	var hits []motion.Contact
	hit := func(_ *sim.World, sensor, body sim.Entity) {
		hits = append(hits, motion.Contact{Sensor: sensor, Body: body})
	}
	ignore := func(*sim.World, sim.Entity, sim.Entity) {}
	g, w := startWith(t, motion.OnContact[Coin, Coin](ignore),
		motion.OnContact[Coin, Score](hit), motion.OnContact[Shot, Health](hit))
	dropCoins(w, 400, at(0, 500)) // These use up the tick's contacts.
	dropCoins(w, 100, at(500, 0))
	w.Spawn(at(450, 0), motion.Round(4), Score{}, perTick(100, 0))
	// The shot passes through the monster, and ends in the second pile.
	monster := w.Spawn(at(500, 50), motion.Round(4), Health{})
	shot := w.Spawn(at(500, 100), motion.Round(1), motion.Sensor{}, Shot{}, perTick(0, -100))
	g.Step(1)
	expect(t, "hits", len(hits), 101)
	expect(t, "the shot hit", slices.Contains(hits, motion.Contact{Sensor: shot, Body: monster}), true)
	w.Destroy(shot)
	g.Step(2)
	expect(t, "hits after the rest is done", len(hits), 101)
	expect(t, "all contacts", len(orrerytest.Events[motion.Contact](g)), 400*399+100*99+101)
}

func TestAPileThatMovesHasALimitToo(t *testing.T) {
	g, w := startWith(t, motion.OnContact[Coin, Coin](func(*sim.World, sim.Entity, sim.Entity) {}))
	for range 1100 {
		w.Add(dropCoins(w, 1, at(0, 0)), perTick(1, 0))
	}
	g.Step(1)
	// Each of the two rounds stops after the sensor that takes it to 131,072.
	expect(t, "contacts", len(orrerytest.Events[motion.Contact](g)), 2*120*1099)
}

// stir adds to a few heaps of bodies, and changes what handlers look for.
func stir(w *sim.World, r *rand.Rand) {
	for range 12 {
		spot := v(float64(60*r.IntN(2)), 0).Add(somewhere(r, 15))
		w.Spawn(sim.Position(spot), motion.Round(12), motion.Sensor{}, Coin{})
	}
	all := slices.Sorted(sim.Join(sim.Col[motion.Body](w)))
	for range 20 {
		e := all[r.IntN(len(all))]
		if !w.Alive(e) {
			continue
		}
		switch r.IntN(9) {
		case 0, 1:
			w.Add(e, Score{})
		case 2:
			sim.Col[Score](w).Remove(e)
		case 3:
			sim.Col[Coin](w).Remove(e)
		case 4:
			sim.Col[motion.Sensor](w).Remove(e)
		case 5:
			w.Add(e, motion.Velocity(somewhere(r, 900)))
		case 6:
			w.Teleport(e, somewhere(r, 80))
		case 7:
			w.Destroy(e)
		case 8:
			motion.Touching(w, e)
		}
	}
}

func TestPilesMissNoHandledContactAndNeedNoCache(t *testing.T) {
	for seed := range uint64(2) {
		run := func(forget bool) (history []uint64) {
			r := rand.New(rand.NewPCG(seed, 0))
			handled := map[motion.Contact]bool{}
			ignore := func(*sim.World, sim.Entity, sim.Entity) {}
			handlers := []sim.Handler{motion.OnContact[Coin, Score](ignore)}
			if seed%2 == 1 {
				handlers = append(handlers, sim.OnEvent(func(*sim.World, motion.Contact) {}))
			}
			g, w := startWith(t, handlers...)
			for tick := range 30 {
				stir(w, r)
				if forget {
					motion.Forget(w)
				}
				g.Step(1)
				contacts := orrerytest.Events[motion.Contact](g)
				history = append(history, g.Hash())
				for _, contact := range contacts {
					history = append(history, uint64(contact.Sensor), uint64(contact.Body))
				}
				when := fmt.Sprintf("seed %d, tick %d", seed, tick)
				handled = checkHandled(t, when, w, handled, contacts)
			}
			if motion.Piled(w) < 50 {
				t.Fatalf("seed %d made no pile", seed)
			}
			return history
		}
		if !slices.Equal(run(true), run(false)) {
			t.Errorf("seed %d goes another way without its cache", seed)
		}
	}
}

// checkHandled finds the coins that touch a body with a score. Each such pair must have had one
// contact since it came together. The result says, for each pair that touches, whether the handler
// asks for it.
func checkHandled(
	t *testing.T, when string, w *sim.World, before map[motion.Contact]bool, contacts []motion.Contact,
) map[motion.Contact]bool {
	reported := map[motion.Contact]bool{}
	for _, contact := range contacts {
		reported[contact] = true
	}
	now := map[motion.Contact]bool{}
	all := shapes(w)
	for sensor := range sim.Join(sim.Col[motion.Sensor](w)) {
		for body, shape := range all {
			if body == sensor || !all[sensor].Touches(shape) {
				continue
			}
			pair := motion.Contact{Sensor: sensor, Body: body}
			wanted := sim.Col[Coin](w).Has(sensor) && sim.Col[Score](w).Has(body)
			had, touched := before[pair]
			now[pair] = wanted
			if wanted && (had && reported[pair] || !touched && !reported[pair]) {
				t.Fatalf("%s: %v touched before: %v, and was reported: %v", when, pair, touched, reported[pair])
			}
		}
	}
	return now
}

// BenchmarkPile drops coins on two spots, and has a player collect them all. Monsters stand on the
// same spots, one for every ten coins.
func BenchmarkPile(b *testing.B) {
	for _, count := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			g, w := startWith(b, collectors["OnContact"])
			player := g.Join("ann").Entity()
			b.ReportAllocs()
			for b.Loop() {
				w.Teleport(player, v(0, 0))
				var monsters []sim.Entity
				for _, spot := range []sim.Position{at(520, 0), at(540, 0)} {
					for range count / 20 {
						monsters = append(monsters, w.Spawn(spot, motion.Round(4), Health{}))
					}
					dropCoins(w, count/2, spot)
				}
				g.Step(2)
				w.Teleport(player, v(530, 0))
				for _, monster := range monsters {
					w.Destroy(monster)
				}
				g.Step(2)
				orrerytest.Events[motion.Contact](g)
				expect(b, "coins left", sim.Col[Coin](w).Len(), 0)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/coin")
		})
	}
}
