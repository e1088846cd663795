package orrery_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

var (
	chaosWorlds = []string{"depot/a", "depot/b", "wilds/c"}
	chaosItems  = []int32{11, 12, 13, 14, 15, 16}
)

// chaos does random things to a town. The seed fixes what is done and when, but not how goroutines interleave.
type chaos struct {
	*town
	random  *rand.Rand
	players []*gambler
	pending sync.WaitGroup
	bodies  bodies
}

// bodies checks that a player is in one world at a time: once they have been seen in a new body, no earlier one ticks.
type bodies struct {
	mu     sync.Mutex
	latest map[sim.PlayerID]body
	seen   map[body]bool
	twice  []string
}

type body struct {
	run    *sim.World
	entity sim.Entity
}

func (c *chaos) watch(w *sim.World) {
	b := &c.bodies
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range w.Players() {
		id, here := w.PlayerID(e), body{w, e}
		if b.seen[here] && b.latest[id] != here {
			b.twice = append(b.twice, fmt.Sprint(id, " in ", w.ID()))
		}
		b.latest[id], b.seen[here] = here, true
	}
}

// open starts a town.
func (c *chaos) open(w *town) {
	for i, kind := range w.rules.Worlds {
		w.rules.Worlds[i].Systems = append(slices.Clone(kind.Systems), c.watch)
	}
	c.town, w.tidyMatches = w, true
	c.start()
}

type gambler struct {
	id    sim.PlayerID
	token string

	mu      sync.Mutex
	clients []player // in the order in which they got in
}

func (g *gambler) current() player {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.clients[len(g.clients)-1]
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func TestEveryPlayerAndItemIsInOnePlaceWhateverHappens(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inTown(t, func(t *testing.T, w *town) {
				c := &chaos{random: rand.New(rand.NewPCG(seed, 0)), bodies: bodies{latest: map[sim.PlayerID]body{}, seen: map[body]bool{}}}
				c.open(w)
				for items := range slices.Chunk(chaosItems, 2) {
					first := w.enter("depot/a")
					for _, serial := range items {
						w.settle(first.Client, Deal{Verb: "make", Serial: serial})
					}
					c.players = append(c.players, &gambler{id: first.Player(), token: first.Token(), clients: []player{first}})
				}
				for range 150 {
					c.act(pick(c.random, c.players))
					time.Sleep(pick(c.random, []time.Duration{0, 0, 10, 40, 100, 300}) * time.Millisecond)
				}
				c.wantNothingLeaked()
				c.open(c.follow(c.restart()))
				wantItems(t, "in all", c.census(), chaosItems...)
				must(t, c.shutdown())
				wantEqual(t, "players who were in two worlds", fmt.Sprint(c.bodies.twice), "[]")
			})
		})
	}
}

func (c *chaos) act(g *gambler) {
	d, world, playing := c.town, pick(c.random, chaosWorlds), g.current()
	switch roll := c.random.IntN(100); {
	case roll < 2:
		c.open(d.follow(d.crash()))
	case roll < 4:
		d.disk.mend()
		_ = d.shutdown() // which names a world that panics in its last tick
		c.open(d.follow(d.successor()))
	case roll < 8:
		d.doomed.Store(pick(c.random, []string{world, playing.where()}), true)
	case roll < 12:
		pick(c.random, []func(*disk, string){(*disk).fail, (*disk).hang})(d.disk, pick(c.random, []string{"Commit", "Commit", "World", "Character", "Posts", "Rows"}))
	case roll < 15:
		d.disk.loseAnswers()
	case roll < 25:
		d.disk.mend()
	case roll < 28:
		playing.Close()
	case roll < 30:
		c.pending.Go(func() { _ = playing.Command(d.t.Context(), Order{Verb: "close"}) })
	case roll < 38 || playing.Err() != nil:
		c.pending.Go(func() {
			if next, err := d.tryEnter(world, client.Options{Token: g.token}); err == nil {
				g.mu.Lock()
				defer g.mu.Unlock()
				g.clients = append(g.clients, next)
			}
		})
	case roll < 43:
		playing.cut()
	case roll < 45:
		playing.latest().dead.Store(true)
	case roll < 70:
		wish := pick(c.random, []Wish{{"queue", "two", 1}, {"queue", "two", 2}, {"travel", world, 1}, {"travel", world, 2}})
		if playing.View().World().Kind == "yard" && wish.Party == 1 {
			wish.Verb = "win"
		}
		c.pending.Go(func() { _ = playing.Command(d.t.Context(), wish) })
	default:
		c.trade(playing.Client, world)
	}
}

func (c *chaos) trade(playing *client.Client, world string) {
	deal := Deal{Verb: pick(c.random, []string{"take", "drop", "send", "give"}), To: world}
	if to := pick(c.random, c.players); deal.Verb == "give" {
		deal.To = string(to.id)
	}
	inReach := append(held(playing), lying(playing)...)
	choice, command := c.random.IntN(len(chaosItems)), c.random.IntN(2)
	if len(inReach) > 0 {
		deal.Serial = inReach[choice%len(inReach)]
	}
	ctx := c.t.Context()
	c.pending.Go(func() { _ = playing.Command(ctx, []any{deal, HastyDeal(deal)}[command]) })
}

func (c *chaos) wantNothingLeaked() {
	c.disk.mend()
	c.pending.Wait()
	for _, g := range c.players {
		for _, p := range g.clients {
			p.Close()
		}
	}
	pass(2 * time.Minute) // for a dead connection and a grace, or the minute before a world is opened again for its posts
	c.wantNoWorldRunning()
	began := time.Now()
	for _, g := range c.players {
		c.login(g.token, "lobby/"+string(g.id))
	}
	wantEqual(c.t, "the wait for characters that nobody holds", time.Since(began), 0)
	wantEqual(c.t, "conflicts", c.log.count("has changed since"), 0)
}

// census leaves out the item that the wilds make for themselves.
func (c *chaos) census() (serials []int32) {
	var clients []*client.Client
	for i, g := range c.players {
		clients = append(clients, c.login(g.token, chaosWorlds[i]))
	}
	pass(time.Second)
	for _, player := range clients {
		serials = slices.Concat(serials, held(player), lying(player))
	}
	slices.Sort(serials)
	return slices.DeleteFunc(serials, func(serial int32) bool { return serial == 1 })
}
