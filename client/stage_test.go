package client_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

const address = "http://counter.test"

type (
	Tally struct{ Sum, Sent, Lever int32 }
	Lever struct{ At int32 }
	Add   struct{ N int32 }
	Order struct{ Verb string }
	Count struct{ N int32 } // sent to each player in each tick, counting up
)

func counter(first ...sim.Type) sim.Game {
	return sim.Game{
		Name: "counter",
		Types: append(first,
			sim.Component[Tally]("tally", sim.Replicated), sim.Input[Lever]("lever"),
			sim.Command[Add]("add"), sim.Command[Order]("order"), sim.Message[Count]("count"),
		),
		Worlds: []sim.Kind{{
			Name: "room", MaxPlayers: 1, MaxSpectators: 1, Systems: []sim.System{count},
			Handlers: []sim.Handler{
				sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Tally{}) }),
				sim.OnCommand(func(w *sim.World, e sim.Entity, add Add) error {
					sim.Col[Tally](w).Mut(e).Sum += add.N
					return nil
				}),
				sim.OnCommand(obey),
			},
		}},
	}
}

func count(w *sim.World) {
	for _, e := range w.Players() {
		tally := sim.Col[Tally](w).Mut(e)
		tally.Sent, tally.Lever = tally.Sent+1, sim.Col[Lever](w).Get(e).At
		sim.Send(w, e, Count{tally.Sent})
	}
}

func obey(w *sim.World, e sim.Entity, order Order) error {
	switch order.Verb {
	case "kick":
		w.Kick(e, "out")
	case "label":
		w.SetLabel("come in")
	case "travel":
		return w.Travel(sim.WorldID{Kind: "room", Key: "far"}, e)
	default:
		return errors.New("no")
	}
	return nil
}

// stage is a real server on a fake clock, behind a network that breaks.
type stage struct {
	*network
	t       *testing.T
	http    *http.Client
	options orrery.Options
	server  atomic.Pointer[orrery.Server]
}

func onStage(t *testing.T, tell func(t *testing.T, s *stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{t: t, network: &network{arrivals: make(chan net.Conn, 64), closed: make(chan struct{})}}
		s.http = &http.Client{Transport: &http.Transport{DialContext: s.dial, DisableKeepAlives: true}}
		s.options = orrery.Options{Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
		s.options.Accounts.Authenticate = func(context.Context, string) (string, error) { return "ann", nil }
		s.start(counter())
		web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.server.Load().ServeHTTP(w, r) })}
		go func() { _ = web.Serve(s.network) }()
		t.Cleanup(func() {
			s.stop()
			_ = web.Close()
			pass(time.Minute)
		})
		tell(t, s)
	})
}

func (s *stage) start(game sim.Game) {
	server, err := orrery.NewServer(game, s.options)
	must(s.t, err)
	s.server.Store(server)
	s.refusing.Store(false)
}

func (s *stage) stop() {
	s.refusing.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	must(s.t, s.server.Load().Shutdown(ctx))
}

// unplug cuts the newest connection, and refuses others.
func (s *stage) unplug() {
	s.refusing.Store(true)
	s.last().cut()
	synctest.Wait()
}

// player is a client, and what it has been told.
type player struct {
	*client.Client
	t *testing.T

	mu     sync.Mutex
	states []client.State
	counts []int32
}

func (s *stage) tryJoin(options client.Options) (p *player, err error) {
	p = &player{t: s.t}
	options.Transport = client.WebSocket // each dial is then one relay
	options.HTTPClient, options.OnState = s.http, func(state client.State, _ error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.states = append(p.states, state)
	}
	p.Client, err = client.Connect(s.t.Context(), counter(), address, options)
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(p.Close)
	s.takeDials()
	client.OnMessage(p.Client, func(_ sim.Entity, c Count) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.counts = append(p.counts, c.N)
	})
	return p, nil
}

func (s *stage) join(options client.Options) *player {
	s.t.Helper()
	p, err := s.tryJoin(options)
	must(s.t, err)
	return p
}

func (p *player) tally() Tally {
	view := p.View()
	tally, _ := client.Get[Tally](view, view.Self())
	return tally
}

// begin sends a command, and leaves it waiting.
func (p *player) begin(command any) <-chan error {
	answer := make(chan error, 1)
	go func() { answer <- p.Command(p.t.Context(), command) }()
	synctest.Wait()
	return answer
}

func (p *player) wantStates(want ...client.State) {
	p.t.Helper()
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(p.states, want) || len(want) > 0 && p.State() != want[len(want)-1] {
		p.t.Errorf("the client went through %v and is %v, want %v; %v", p.states, p.State(), want, p.Err())
	}
}

func (p *player) wantEveryMessageOnce() {
	p.t.Helper()
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, n := range p.counts {
		if int(n) != i+1 {
			p.t.Fatalf("message %d is number %d", i+1, n)
		}
	}
	wantEqual(p.t, "messages", len(p.counts), int(p.tally().Sent))
}

// pass lets time go by on the fake clock.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// wantAnswer gives a command a minute. The code of success is "".
func wantAnswer(t *testing.T, answer <-chan error, code string) {
	t.Helper()
	select {
	case err := <-answer:
		wantCode(t, err, code)
	case <-time.After(time.Minute):
		t.Fatal("the command was never answered")
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if got, ok := errors.AsType[*client.Error](err); ok && got.Code != code || !ok && (err != nil || code != "") {
		t.Errorf("got %#v, want the code %q", err, code)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
