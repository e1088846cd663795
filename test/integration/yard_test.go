package integration_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	// Order is a command that makes the yard do, or do wrong, what a test needs.
	Order struct {
		Verb, Text string
		N          int32
	}
	// Throw is a command with a range.
	Throw struct {
		Power float64 `orrery:"min=0,max=10"`
	}
	// Guest is a player.
	Guest struct {
		Name  string
		Tally int32
	}
	// Said is a message.
	Said struct{ Text string }
	// Rang is an event.
	Rang struct{ N int32 }
	// Chores are what a world does in each tick.
	Chores struct{ DawdleMillis, ChatterBytes int32 }
)

// yard is the game of the server's tests. Unlike a real one it reaches outside its world, to show what happened there.
type yard struct {
	diary   *journal
	unstick chan struct{}
}

func newYard() *yard { return &yard{diary: newJournal(), unstick: make(chan struct{})} }

func (y *yard) game() sim.Game {
	kind := sim.Kind{
		Name: "yard", SeeAll: true,
		Systems: []sim.System{motion.Steer, motion.Move, chores},
		Handlers: []sim.Handler{
			sim.OnStart(func(w *sim.World) { y.diary.note("start", w.ID().Key) }), sim.OnStart(startSpiral),
			sim.OnAdmit(admit), sim.OnJoin(y.arrive), sim.OnLeave(y.depart), sim.OnCommand(y.obey),
			sim.OnCommand(windUp), sim.OnTimer(spiral),
			sim.OnCommand(func(*sim.World, sim.Entity, Throw) error {
				y.diary.note("thrown")
				return nil
			}),
		},
	}
	booth := kind
	booth.Name, booth.MaxPlayers, booth.TickRate = "booth", 1, 10
	return sim.Game{
		Name: "yard", Worlds: []sim.Kind{kind, booth},
		Types: []sim.Type{
			motion.Types(), sim.Command[Order]("order"), sim.Command[Throw]("throw"), sim.Message[Said]("said"),
			sim.Component[Guest]("guest", sim.Replicated), sim.Event[Rang]("rang"), sim.Resource[Chores]("chores"),
			sim.Command[Spiral]("spiral", sim.Durable), sim.Event[Spiral]("spiral"),
		},
	}
}

func byParams(_ context.Context, login sim.Login) (sim.WorldID, error) {
	return sim.WorldID{Kind: login.Params["kind"], Key: login.Params["key"]}, nil
}

type namesByID map[sim.PlayerID]string

func admit(w *sim.World, login sim.Login) error {
	if login.Params["name"] == "banned" {
		return errors.New("not you")
	}
	*sim.Scratch[namesByID](w) = namesByID{login.Player: login.Params["name"]}
	return nil
}

func (y *yard) arrive(w *sim.World, e sim.Entity) {
	name := (*sim.Scratch[namesByID](w))[w.PlayerID(e)]
	w.Add(e, Guest{Name: name}, sim.Position{}, motion.Speed{Max: 300})
	y.diary.note("join", name)
}

func (y *yard) depart(w *sim.World, e sim.Entity, reason sim.LeaveReason) {
	y.diary.note("leave", sim.Col[Guest](w).Get(e).Name, reason.String())
}

func (y *yard) obey(w *sim.World, e sim.Entity, order Order) error {
	switch order.Verb {
	case "add":
		sim.Col[Guest](w).Mut(e).Tally += order.N
	case "say":
		sim.SendNear(w, e, 1e6, Said{order.Text})
	case "ring":
		for n := range order.N {
			sim.Emit(w, Rang{n})
		}
	case "kick":
		w.Kick(e, order.Text)
	case "close":
		w.Close(order.Text)
	case "panic":
		panic(order.Text)
	case "exit": // Unlike a panic, this ends the world's run.
		runtime.Goexit()
	case "divide":
		sim.Col[Guest](w).Mut(e).Tally /= order.N
	case "stick":
		y.diary.note("stuck", w.ID().Key)
		<-y.unstick
	case "nap":
		time.Sleep(time.Duration(order.N) * time.Millisecond)
	case "dawdle":
		sim.MutRes[Chores](w).DawdleMillis = order.N
	case "chatter":
		sim.MutRes[Chores](w).ChatterBytes = order.N
	default:
		return errors.New("no such verb")
	}
	return nil
}

func chores(w *sim.World) {
	c := sim.Res[Chores](w)
	time.Sleep(time.Duration(c.DawdleMillis) * time.Millisecond)
	if c.ChatterBytes > 0 {
		sim.Broadcast(w, Said{strings.Repeat("a", int(c.ChatterBytes))})
	}
}

// names lists the guests in a view, in order of joining.
func names(v *client.View) string {
	var all []string
	for _, guest := range client.All[Guest](v) {
		all = append(all, guest.Name)
	}
	return strings.Join(all, " ")
}

func tally(v *client.View) int32 {
	guest, _ := client.Get[Guest](v, v.Self())
	return guest.Tally
}
