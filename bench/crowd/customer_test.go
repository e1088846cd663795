package main

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/space"
)

// tally is what customers have been told.
type tally struct {
	answered                  int // the trades that the save must hold
	lost, rollbacks, journeys int
}

// customer is a player whose client stays from one server to the next.
type customer struct {
	*ordeal
	random *rand.Rand
	conn   atomic.Pointer[client.Client]

	mu sync.Mutex
	tally
	unsure   int // 1 while a trade waits for its answer
	doubtful int // the trades whose answers were lost, and that no export has settled
	lastSeen *client.View
	backIn   *round
}

// admit connects a customer who has not yet got in.
func (c *customer) admit() {
	if c.conn.Load() != nil {
		return
	}
	s, err := sceneNamed("market", "1")
	if err != nil {
		c.t.Error(err)
		return
	}
	conn, err := client.Connect(c.t.Context(), s.market(), "http://"+c.address, client.Options{OnUpdate: c.updated})
	if code := codeOf(err); code != "" && code != "shutdown" {
		c.t.Errorf("a customer was refused: %s %v", code, err)
	}
	if err == nil {
		c.conn.Store(conn)
		c.visits.Go(func() { c.visit(conn) })
	}
}

func (c *customer) visit(conn *client.Client) {
	defer conn.Close()
	ctx, player := c.t.Context(), conn.Player()
	err := conn.Input(motion.Steering(space.Heading(c.random.Float64() * 2 * math.Pi)))
	var plain haggler
	for err == nil {
		switch {
		case !c.beginTrade():
			_, err = conn.Next(ctx)
		case c.random.IntN(2) == 0:
			err = c.endTrade(plain.haggle(ctx, c.t, conn), 0)
		case c.random.IntN(5) == 0:
			err = c.endTrade(conn.Command(ctx, Roam{}), 0)
		default:
			err = c.endTrade(conn.Command(ctx, trades[c.random.IntN(len(trades))]), 1)
		}
	}
	if ctx.Err() == nil || conn.Player() != player {
		c.t.Errorf("%s was stopped, as %s: %s %v", player, conn.Player(), codeOf(err), err)
	}
}

func (c *customer) beginTrade() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.round.Load().trading {
		c.unsure = 1
	}
	return c.unsure == 1
}

func (c *customer) endTrade(answer error, worth int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsure = 0
	switch {
	case answer == nil:
		c.answered += worth
	case codeOf(answer) == "lost":
		c.lost++
		c.doubtful += worth
	case codeOf(answer) != "rejected" && codeOf(answer) != "left":
		return answer
	}
	return nil
}

func (c *customer) updated() {
	conn, r := c.conn.Load(), c.round.Load()
	if conn == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	view := conn.View()
	if last := c.lastSeen; last != nil && last.Epoch() != view.Epoch() {
		if view.RolledBack() {
			c.rollbacks++
		} else if last.World() != view.World() {
			c.journeys++
		}
		if last.World() == view.World() && view.Tick()+maxAge < last.Tick() {
			c.t.Errorf("%s was seen at tick %d, and has gone back to %d", view.World(), last.Tick(), view.Tick())
		}
	}
	c.lastSeen = view
	if c.backIn != r && (r.trading || c.unsure == 0) {
		c.backIn = r
		r.back.Add(1)
	}
	r.step()
}

// awaitDrop returns once the client has read all that a server which is gone had sent.
func (c *customer) awaitDrop() {
	for conn := c.conn.Load(); conn != nil && conn.State() == client.Connected; {
		runtime.Gosched()
	}
}

// check holds a save against what the customer was told, and returns how many ticks it is behind their view.
func (c *customer) check(now saved) (age uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conn := c.conn.Load()
	if conn == nil {
		return 0
	}
	exported, most := now.trades[string(conn.Player())], c.answered+c.doubtful+c.unsure
	if exported < c.answered || exported > most {
		c.t.Errorf("%s has %d trades saved, want from %d to %d", conn.Player(), exported, c.answered, most)
	}
	if exported == most {
		c.answered += c.doubtful
	}
	if exported == most || exported == c.answered {
		c.doubtful = 0
	}
	world, seen := conn.View().World().String(), conn.View().Tick()
	return seen - min(seen, now.ticks[world])
}

func (c *customer) addTo(total *tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	total.answered += c.answered
	total.lost += c.lost
	total.rollbacks += c.rollbacks
	total.journeys += c.journeys
}
