package integration_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

type (
	// Wish is a command that moves players. Its party is the sender and the Party-1 who joined after them.
	Wish struct {
		Verb, Text string
		Party      int32
	}
	// Verdict is the result of a match: a durable event, and a message.
	Verdict struct{ Winner string }
)

// town is a depot whose players queue and travel, and whose clients come back by themselves, to its successor too.
// The queues "two" and "four" lead to matches in the yard, and a booth takes two players.
type town struct {
	*depot
	current *atomic.Pointer[stage]
}

func inTown(t *testing.T, tell func(t *testing.T, w *town)) {
	t.Helper()
	inDepot(t, func(t *testing.T, d *depot) { tell(t, newTown(d, &atomic.Pointer[stage]{})) })
}

func newTown(d *depot, current *atomic.Pointer[stage]) *town {
	w := &town{d, current}
	current.Store(d.stage)
	d.rules.Types = append(d.rules.Types, sim.Command[Wish]("wish"), sim.Event[Verdict]("verdict", sim.Durable), sim.Message[Verdict]("verdict"))
	d.rules.Queues = []sim.Queue{{Name: "two", Kind: "yard", Min: 2}, {Name: "four", Kind: "yard", Min: 4}}
	booth := d.rules.Worlds[1]
	booth.Name, booth.MaxPlayers, booth.MaxSpectators = "booth", 2, 1
	booth.PublicInvitations = true
	d.rules.Worlds = append(d.rules.Worlds, booth)
	w.handle(sim.OnCommand(w.grant),
		sim.OnJoin(func(world *sim.World, e sim.Entity) {
			d.diary.note("join", string(world.PlayerID(e)), world.ID().String())
		}),
		sim.OnLeave(func(world *sim.World, e sim.Entity, why sim.LeaveReason) {
			d.diary.note("leave", string(world.PlayerID(e)), world.ID().String(), why.String())
		}))
	d.options.Route = func(ctx context.Context, login sim.Login) (sim.WorldID, error) {
		switch login.Params["kind"] {
		case "private":
			return sim.Private(login.Params["key"]), nil
		case "invited":
			return sim.Invited(login.Params["key"]), nil
		}
		return byParams(ctx, login)
	}
	return w
}

// handle gives every kind more handlers.
func (w *town) handle(handlers ...sim.Handler) {
	for i, kind := range w.rules.Worlds {
		w.rules.Worlds[i].Handlers = slices.Concat(kind.Handlers, handlers)
	}
}

func (w *town) grant(world *sim.World, player sim.Entity, wish Wish) error {
	party := world.Players()
	party = party[slices.Index(party, player):]
	party = party[:min(len(party), max(1, int(wish.Party)))]
	switch wish.Verb {
	case "queue":
		return world.Enqueue(wish.Text, sim.Ticket{}, party...)
	case "everyone":
		return world.Enqueue(wish.Text, sim.Ticket{}, world.Players()...)
	case "travel":
		return world.Travel(worldID(wish.Text), party...)
	case "win":
		sim.Finish(world, Verdict{wish.Text})
	case "label":
		world.SetLabel(wish.Text)
	case "pause":
		world.SetPaused(wish.Text == "on")
	default:
		return errors.New("no such wish")
	}
	return nil
}

// follow makes the town of a depot's successor, which has yet to be started.
func (w *town) follow(next *depot) *town { return newTown(next, w.current) }

// player is a client that comes back by itself, with the line that it does so on.
type player struct {
	*client.Client
	*line
}

// tryEnter connects to a world such as "depot/a", "private/booth" or "invited/CODE".
func (w *town) tryEnter(world string, options client.Options) (player, error) {
	id, l := worldID(world), &line{to: w.current}
	options.Params, options.Patience = map[string]string{"kind": id.Kind, "key": id.Key}, patience
	options.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: l.dial, DisableKeepAlives: true}}
	c, err := w.connectWith(w.rules, options)
	return player{c, l}, err
}

func (w *town) enter(world string) player {
	w.t.Helper()
	p, err := w.tryEnter(world, client.Options{})
	must(w.t, err)
	return p
}

func (w *town) wish(p player, wish Wish) {
	w.t.Helper()
	w.settle(p.Client, wish)
}

// duel has two new players queue in depot/hub, and returns them in their match.
func (w *town) duel() (ann, bob player) {
	w.t.Helper()
	ann, bob = w.enter("depot/hub"), w.enter("depot/hub")
	w.wish(ann, Wish{Verb: "queue", Text: "two"})
	w.wish(bob, Wish{Verb: "queue", Text: "two"})
	pass(time.Second)
	wantEqual(w.t, "the kind of world after queueing", ann.View().World().Kind, "yard")
	wantEqual(w.t, "the other's world", bob.where(), ann.where())
	return ann, bob
}

func (p player) where() string { return p.View().World().String() }

func (p player) id() string { return string(p.Player()) }

func guestsIn(c *client.Client) (count int) {
	for range client.All[Guest](c.View()) {
		count++
	}
	return count
}

// line is one client's way to whichever server is the current one.
type line struct {
	to   *atomic.Pointer[stage]
	down atomic.Bool // no new connection can be made

	mu    sync.Mutex
	wires []*cable
}

func (l *line) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if l.down.Load() {
		return nil, fmt.Errorf("the line to %s is down", address)
	}
	conn, err := l.to.Load().listener.(*pipeListener).dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wires = append(l.wires, &cable{Conn: conn, closed: make(chan struct{})})
	return l.wires[len(l.wires)-1], nil
}

func (l *line) latest() *cable {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wires[len(l.wires)-1]
}

// cut breaks the connection, and both ends know at once.
func (l *line) cut() { _ = l.latest().Conn.Close() }

// cable is a client's end of a connection. Once it is dead nothing passes, not even a close.
type cable struct {
	net.Conn
	dead    atomic.Bool
	closed  chan struct{}
	closing sync.Once
}

func (c *cable) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.dead.Load() {
		<-c.closed
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *cable) Write(p []byte) (int, error) {
	if c.dead.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *cable) Close() error {
	c.closing.Do(func() { close(c.closed) })
	if c.dead.Load() {
		return nil
	}
	return c.Conn.Close()
}
