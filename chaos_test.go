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

// chaos does random things to a depot. The seed fixes what is done and when, but not how goroutines interleave.
type chaos struct {
	*depot
	random  *rand.Rand
	players []*gambler
	pending sync.WaitGroup
}

type gambler struct {
	id    sim.PlayerID
	token string

	mu     sync.Mutex
	client *client.Client // the latest to have got in
}

func (g *gambler) current() *client.Client {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.client
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func TestEveryItemExistsOnceWhateverHappens(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inDepot(t, func(t *testing.T, d *depot) {
				c := &chaos{depot: d, random: rand.New(rand.NewPCG(seed, 0))}
				for items := range slices.Chunk(chaosItems, 2) {
					first := d.guestWith("depot/a", items...)
					c.players = append(c.players, &gambler{id: first.Player(), token: first.Token(), client: first})
				}
				for range 150 {
					c.act(pick(c.random, c.players))
					time.Sleep(pick(c.random, []time.Duration{0, 0, 10, 40, 100, 300}) * time.Millisecond)
				}
				c.wantNothingLeaked()
				c.depot = c.restart()
				wantItems(t, "in all", c.census(), chaosItems...)
			})
		})
	}
}

func (c *chaos) act(g *gambler) {
	d, world, playing := c.depot, pick(c.random, chaosWorlds), g.current()
	switch roll := c.random.IntN(100); {
	case roll < 2:
		c.depot = d.crash()
		c.start()
	case roll < 4:
		d.disk.mend()
		_ = d.shutdown() // which names a world that panics in its last tick
		c.depot = d.successor()
		c.start()
	case roll < 8:
		d.doomed.Store(world, true)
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
			if next, err := d.tryLogin(g.token, world); err == nil {
				g.mu.Lock()
				defer g.mu.Unlock()
				g.client = next
			}
		})
	default:
		c.trade(playing, world)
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
		g.current().Close()
	}
	pass(100 * time.Second) // a world that could not be opened for its posts is, a minute later, and then lingers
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
