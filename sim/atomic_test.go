package sim_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

type (
	// Handle is a durable command that names an entity.
	Handle struct{ What sim.Entity }
	// Payment is a durable post that carries gold.
	Payment struct{ Gold int }
)

const (
	neutralRefusal = "rejected: the server could not do that"
	outOfSight     = "rejected: it is no longer there"
)

// bazaar is a game whose players start with 100 gold, and whose mistakes and panics are collected.
type bazaar struct {
	*orrerytest.Game
	rules sim.Game
	test  *lenient
}

func openBazaar(t *testing.T, kind sim.Kind, more ...sim.Type) *bazaar {
	kind.Handlers = append(kind.Handlers,
		sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, Purse{Gold: 100}, sim.Position{}) }),
		sim.OnPost(func(w *sim.World, player sim.Entity, p Payment) {
			if player != 0 {
				sim.Col[Purse](w).Mut(player).Gold += p.Gold
			}
		}))
	more = append(more, sim.Command[Handle]("handle", sim.Durable), sim.Event[Payment]("payment", sim.Durable))
	b := &bazaar{rules: gameWith(kind, more...), test: &lenient{TB: t}}
	b.Game = startAwake(b.test, b.rules)
	return b
}

func handling(handle func(w *sim.World, player, what sim.Entity) error, more ...sim.Handler) sim.Kind {
	command := sim.OnCommand(func(w *sim.World, player sim.Entity, h Handle) error { return handle(w, player, h.What) })
	return sim.Kind{Handlers: append(more, command)}
}

func (b *bazaar) gold(p *orrerytest.Player) int {
	return sim.Col[Purse](p.World()).Get(p.Entity()).Gold
}

// reported returns the failures since the last call.
func (b *bazaar) reported() string {
	defer func() { b.test.mistakes = nil }()
	return strings.Join(b.test.mistakes, "\n")
}

func TestTradeThatFailsHalfwayChangesNothingAndSendsNothing(t *testing.T) {
	for answer, fail := range map[string]func(w *sim.World) error{
		"rejected: too late": func(*sim.World) error { return errors.New("too late") },
		neutralRefusal:       func(*sim.World) error { panic("a secret") },
	} {
		b := openBazaar(t, handling(func(w *sim.World, _, sword sim.Entity) error {
			w.Destroy(sword)
			sim.PostTo(w, "bob", Payment{30})
			sim.Broadcast(w, Note{"sold"})
			return fail(w)
		}))
		ann, bob := b.Join("ann"), b.Join("bob")
		sword := b.World().SpawnIn(ann.Entity(), Health{HP: 7})
		same(t, "the answer", verdict(ann.Command(Handle{sword})), answer)
		b.Run(2 * time.Second)
		same(t, "messages", orrerytest.Messages[Note](bob), nil)
		must(t, b.Crash(b.rules, 0))
		must(t, errors.Join(ann.Reconnect(), bob.Reconnect()))
		same(t, "the sword", sim.Col[Health](b.World()).Get(sword), Health{HP: 7})
		same(t, "the other's gold", b.gold(bob), 100)
	}
}

func TestCreditToAnEntityWithNoPurseUndoesTheDebit(t *testing.T) {
	b := openBazaar(t, handling(func(w *sim.World, player, payee sim.Entity) error {
		sim.Col[Purse](w).Mut(player).Gold -= 40
		sim.Col[Purse](w).Mut(payee).Gold += 40
		return nil
	}))
	ann := b.Join("ann")
	same(t, "the answer", verdict(ann.Command(Handle{b.World().Spawn(Health{})})), neutralRefusal)
	same(t, "the gold", b.gold(ann), 100)
	mentions(t, b.reported(), "OnCommand[sim_test.Handle]", "has no sim_test.Purse", `player "ann"`, "atomic_test.go:")
}

func TestErrorWhoseTextPanicsIsContainedToo(t *testing.T) {
	b := openBazaar(t, handling(func(*sim.World, sim.Entity, sim.Entity) error { return (*client.Error)(nil) }))
	same(t, "the answer", verdict(b.Join("ann").Command(Handle{})), neutralRefusal)
	mentions(t, b.reported(), "nil pointer")
}

func TestSixteenCommandsInOneTickTakeAPileOnce(t *testing.T) {
	type Grab struct {
		Pile sim.Entity `orrery:"unchecked"`
	}
	take := func(w *sim.World, player, pile sim.Entity) error {
		sim.Col[Purse](w).Mut(player).Gold += sim.Col[Purse](w).Get(pile).Gold
		w.Destroy(pile)
		sim.Emit(w, Grab{pile})
		return nil
	}
	for _, commandFor := range []func(sim.Entity) any{
		func(pile sim.Entity) any { return Handle{pile} },
		func(pile sim.Entity) any { return Grab{pile} },
	} {
		lastValue := 0
		b := openBazaar(t, handling(take,
			sim.OnCommand(func(w *sim.World, player sim.Entity, g Grab) error { return take(w, player, g.Pile) }),
			sim.OnEvent(func(w *sim.World, g Grab) { lastValue = sim.Col[Purse](w).Get(g.Pile).Gold }),
		), sim.Command[Grab]("grab"), sim.Event[Grab]("grab"))
		ann, pile := b.Join("ann"), b.World().Spawn(Purse{Gold: 100})
		for range 16 {
			ann.Send(commandFor(pile))
		}
		b.Step(1)
		same(t, "the gold", b.gold(ann), 200)
		same(t, "what an event's handler reads of the pile", lastValue, 100)
	}
}

func TestRefusedCommandDoesNotGiveItsRollBack(t *testing.T) {
	rolls := map[uint64]bool{}
	b := openBazaar(t, handling(func(w *sim.World, _, _ sim.Entity) error {
		rolls[w.Rand().Uint64()] = true
		return errors.New("bad luck")
	}))
	ann := b.Join("ann")
	for range 3 {
		same(t, "the answer", verdict(ann.Command(Handle{})), "rejected: bad luck")
	}
	same(t, "different rolls", len(rolls), 3)
}

func TestDurableRefusalThatKeepsItsChangesIsAnsweredAfterTheirSave(t *testing.T) {
	b := openBazaar(t, handling(func(w *sim.World, player, _ sim.Entity) error {
		sim.Col[Purse](w).Mut(player).Gold--
		return fmt.Errorf("try again: %w", sim.KeepChanges(errors.New("wrong code")))
	}))
	ann := b.Join("ann")
	same(t, "the answer", verdict(ann.Command(Handle{})), "rejected: try again: wrong code")
	must(t, b.Crash(b.rules, 0))
	must(t, ann.Reconnect())
	same(t, "the gold", b.gold(ann), 99)
}

func TestCommandNamesOnlyWhatItsSenderCanSee(t *testing.T) {
	type Order struct {
		Escort sim.List[sim.Optional[[2]sim.Entity]]
	}
	b := openBazaar(t, handling(func(*sim.World, sim.Entity, sim.Entity) error { return nil },
		sim.OnCommand(func(*sim.World, sim.Entity, Order) error { return nil })), sim.Command[Order]("order"))
	w, ann, bob := b.World(), b.Join("ann"), b.Join("bob")
	dead := w.Spawn(sim.Position{})
	named := map[string]sim.Entity{
		"nothing": 0, "near": w.Spawn(sim.Position{X: 9}), "her own": w.SpawnIn(ann.Entity(), Health{}), "another player": bob.Entity(),
		"far": w.Spawn(sim.Position{X: 1e5}), "hidden": w.Spawn(sim.Position{}, sim.Audience{}), "another's": w.SpawnIn(bob.Entity(), Health{}),
		"dead": dead, "unborn": 9999, "the resources": 1,
	}
	b.Step(1)
	w.Destroy(dead)
	for name, e := range named {
		want := outOfSight
		if strings.Contains("nothing, near, her own, another player,", name+",") {
			want = "<nil>"
		}
		same(t, name, verdict(ann.Command(Handle{e})), want)
		nested := Order{sim.ListOf(sim.Optional[[2]sim.Entity]{}, sim.Some([2]sim.Entity{0, e}))}
		same(t, name+", nested", verdict(ann.Command(nested)), want)
	}
}

func TestCommandMayNameWhatWasInSightWithinTheRewindWindow(t *testing.T) {
	far := space.Vec{X: 1e5}
	for name, hide := range map[string]func(w *sim.World, player, e sim.Entity){
		"it leaves":  func(w *sim.World, _, e sim.Entity) { w.Teleport(e, far) },
		"she leaves": func(w *sim.World, player, _ sim.Entity) { w.Teleport(player, far) },
		"it is put in a bag": func(w *sim.World, _, e sim.Entity) {
			sim.Col[sim.Audience](w).Remove(e)
			must(t, w.SetParent(e, w.Spawn()))
		},
		"she leaves its team": func(w *sim.World, player, _ sim.Entity) { w.Add(player, sim.Viewer{}) },
	} {
		type Point Handle // It is not durable, so each takes one tick.
		point := sim.OnCommand(func(*sim.World, sim.Entity, Point) error { return nil })
		b := openBazaar(t, sim.Kind{Handlers: []sim.Handler{point}}, sim.Command[Point]("point"))
		w, ann, team := b.World(), b.Join("ann"), sim.ListOf("red")
		e := w.Spawn(sim.Position{}, sim.Audience{Groups: team})
		w.Add(ann.Entity(), sim.Viewer{Groups: team})
		b.Step(3)
		hide(w, ann.Entity(), e)
		allowed := 0
		for ann.Command(Point{e}) == nil && allowed < 99 {
			allowed++
		}
		same(t, name+": ticks, of which four are the window's", allowed, 5)
	}
}

func TestCommandMayNameWhatAnotherHasJustPocketedInAWorldThatIsSeenWhole(t *testing.T) {
	kind := handling(func(w *sim.World, player, e sim.Entity) error {
		if w.Parent(e) != 0 {
			return errors.New("somebody else has it")
		}
		return w.SetParent(e, player)
	})
	kind.SeeAll = true
	b := openBazaar(t, kind)
	ann, bob, gem := b.Join("ann"), b.Join("bob"), b.World().Spawn(Health{})
	b.Step(1)
	ann.Send(Handle{gem})
	same(t, "his answer", verdict(bob.Command(Handle{gem})), "rejected: somebody else has it")
}

func TestCommandMayNotNameWhatWasOnlyEverWhereItsSenderHadBeen(t *testing.T) {
	b := openBazaar(t, handling(func(*sim.World, sim.Entity, sim.Entity) error { return nil }))
	w, ann := b.World(), b.Join("ann")
	passer := w.Spawn(sim.Position{X: -1e5})
	b.Step(1)
	w.Teleport(ann.Entity(), space.Vec{X: 1e5})
	w.Teleport(passer, space.Vec{})
	newcomer := w.Spawn(sim.Position{})
	b.Step(1)
	same(t, "one that came as she left", verdict(ann.Command(Handle{passer})), outOfSight)
	same(t, "one that was made as she left", verdict(ann.Command(Handle{newcomer})), outOfSight)
}

func TestHandlerThatWritesAPositionThatIsNotFiniteIsUndone(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Inf(-1)} {
		b := openBazaar(t, handling(func(w *sim.World, player, _ sim.Entity) error {
			sim.Col[sim.Position](w).Mut(player).X = x
			return nil
		}))
		ann := b.Join("ann")
		same(t, "the answer", verdict(ann.Command(Handle{})), neutralRefusal)
		same(t, "the position", b.World().Position(ann.Entity()), space.Vec{})
		mentions(t, b.reported(), "not finite")
	}
}

func TestNumberThatClientsWouldBeShownWronglyIsReported(t *testing.T) {
	type Bank struct {
		Gold  int
		Rate  float64 `orrery:"step=0.01"`
		Loans sim.List[int]
		Exact int64
	}
	b := openBazaar(t, sim.Kind{}, sim.Component[Bank]("bank", sim.Replicated), sim.Message[Bank]("bank"))
	w, ann := b.World(), b.Join("ann")
	for _, wrong := range []Bank{{Gold: 1e15 + 1}, {Gold: -5e18}, {Rate: math.NaN()}, {Rate: 1e14}, {Loans: sim.ListOf(1, 1<<53)}} {
		w.Add(ann.Entity(), wrong)
		sim.Send(w, ann.Entity(), wrong)
		b.Step(1)
		mentions(t, b.reported(), "the bank of entity", "the message bank", "use an int64")
	}
	right := Bank{Gold: 1e15, Exact: -5e18}
	w.Add(ann.Entity(), right)
	b.Step(1)
	shown, _ := client.Get[Bank](ann.View(), ann.Entity())
	same(t, "what fits", []any{shown.Gold, shown.Exact, b.reported()}, []any{right.Gold, right.Exact, ""})

	w.Add(ann.Entity(), sim.Position{Y: math.NaN()})
	b.Step(1)
	mentions(t, b.reported(), "the position of entity", "NaN")
}

func TestRefusalThatKeepsItsChangesDoesNotKeepThoseOfThePartysOthers(t *testing.T) {
	toll := sim.OnAdmit(func(w *sim.World, login sim.Login) error {
		if w.ID().Key == "0" {
			return nil
		}
		sim.MutRes[Round](w).Title += " " + string(login.Player)
		if login.Player == "bob" {
			return sim.KeepChanges(errors.New("wrong password"))
		}
		return nil
	})
	b := openBazaar(t, sim.Kind{Handlers: []sim.Handler{toll}})
	ann, bob, vault := b.Join("ann"), b.Join("bob"), sim.WorldID{Kind: "yard", Key: "vault"}
	must(t, b.World().Travel(vault, ann.Entity(), bob.Entity()))
	b.Step(5)
	same(t, "what the vault has noted", sim.Res[Round](b.Find(vault)).Title, "warm-up bob")
}
