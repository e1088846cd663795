package sim_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/sim"
)

// paying has the command pay 30 gold by a post, and notes what comes back.
func paying(ran *journal, post func(w *sim.World, p Payment)) sim.Kind {
	pay := func(w *sim.World, player, _ sim.Entity) error {
		sim.Col[Purse](w).Mut(player).Gold -= 30
		post(w, Payment{30})
		return nil
	}
	if ran == nil {
		return handling(pay)
	}
	return handling(pay, sim.OnReturn(func(w *sim.World, player sim.Entity, p Payment, why sim.Undelivered) {
		ran.add(w.PlayerID(player), "has", p.Gold, "back from", string(why.Player)+why.World.Key+":", why.Reason)
		if player != 0 {
			sim.Col[Purse](w).Mut(player).Gold += p.Gold
		}
	}))
}

func toNobody(w *sim.World, p Payment) { sim.PostTo(w, "nobody", p) }

func TestPaymentThatCanBeKnownToFailIsRefusedAtOnce(t *testing.T) {
	for says, post := range map[string]func(w *sim.World, p Payment){
		"a player's id is 1 to":         func(w *sim.World, p Payment) { sim.PostTo(w, "", p) },
		"cannot start with _":           func(w *sim.World, p Payment) { sim.PostTo(w, "_parked", p) },
		`no kind of world named "yadr"`: func(w *sim.World, p Payment) { sim.Post(w, sim.WorldID{Kind: "yadr"}, p) },
		"have no sim.OnPost":            func(w *sim.World, _ Payment) { sim.Post(w, w.ID(), Note{}) },
	} {
		b := openBazaar(t, paying(nil, post))
		ann := b.Join("ann")
		same(t, says, []any{verdict(ann.Command(Handle{})), b.gold(ann)}, []any{neutralRefusal, 100})
		mentions(t, b.reported(), says)
	}
}

func TestPaymentThatNobodyCanTakeComesBackToItsSender(t *testing.T) {
	for back, post := range map[string]func(w *sim.World, p Payment){
		"nobody: there is no such player": toNobody,
		"match:OVER: there is no such world, or it is over": func(w *sim.World, p Payment) {
			sim.Post(w, sim.WorldID{Kind: "yard", Key: "match:OVER"}, p)
		},
	} {
		var ran journal
		b := openBazaar(t, paying(&ran, post))
		ann := b.Join("ann")
		must(t, ann.Command(Handle{}))
		b.Run(2 * time.Second)
		ran.expect(t, "ann has 30 back from "+back)
		same(t, "her gold", []any{b.gold(ann), b.reported()}, []any{100, ""})
	}
}

func TestPaymentWaitsForAPlayerWhoIsOffline(t *testing.T) {
	var ran journal
	b := openBazaar(t, paying(&ran, func(w *sim.World, p Payment) { sim.PostTo(w, "bob", p) }))
	b.Join("bob").Leave()
	must(t, b.Join("ann").Command(Handle{}))
	b.Run(time.Minute)
	bob := b.Join("bob")
	b.Step(1)
	same(t, "his gold", b.gold(bob), 130)
	ran.expect(t)
}

func TestReturnWaitsForASenderWhoHasLeftAndFollowsTheirEvents(t *testing.T) {
	var ran journal
	kind := paying(&ran, func(w *sim.World, _ Payment) {
		sim.Emit(w, Note{})
		w.Kick(w.Players()[0], "done")
	})
	kind.Handlers = append(kind.Handlers, sim.OnEvent(func(w *sim.World, _ Note) { toNobody(w, Payment{30}) }))
	b := openBazaar(t, kind)
	must(t, b.Join("ann").Command(Handle{}))
	must(t, b.Crash(b.rules, 0))
	ran.expect(t)
	ann := b.Join("ann")
	b.Step(1)
	ran.expect(t, "ann has 30 back from nobody: there is no such player")
	same(t, "her gold", b.gold(ann), 100)
}

func TestWorldsOwnPostComesBackToTheWorld(t *testing.T) {
	var ran journal
	b := openBazaar(t, paying(&ran, toNobody))
	toNobody(b.World(), Payment{5})
	b.Step(3)
	ran.expect(t, "has 5 back from nobody: there is no such player")
}

func TestPostWithNoHandlerForItsReturnIsParked(t *testing.T) {
	b := openBazaar(t, paying(nil, toNobody))
	must(t, b.Join("ann").Command(Handle{}))
	mentions(t, b.reported(), "event=payment", "is parked", "no such player", "no sim.OnReturn")
}

func TestReturnNeverOpensANewWorldInPlaceOfOneThatIsGone(t *testing.T) {
	var ran journal
	kind := paying(&ran, toNobody)
	kind.Handlers = append(kind.Handlers, sim.OnPost(func(w *sim.World, _ sim.Entity, _ Note) {
		toNobody(w, Payment{5})
		w.Close("")
	}))
	b := openBazaar(t, kind)
	sim.Post(b.World(), sim.WorldID{Kind: "yard", Key: "brief"}, Note{})
	b.Step(5)
	ran.expect(t)
	mentions(t, b.reported(), "is parked", "its return failed too")
}

func TestStoredPostComesBackWhenALaterBuildHasNoHandlerForIt(t *testing.T) {
	var ran journal
	kind := paying(&ran, func(w *sim.World, _ Payment) { sim.PostTo(w, "bob", Note{"gift"}) })
	later := append(kind.Handlers[:len(kind.Handlers):len(kind.Handlers)],
		sim.OnReturn(func(_ *sim.World, _ sim.Entity, n Note, why sim.Undelivered) { ran.add(n.Text, why.Reason) }))
	kind.Handlers = append(kind.Handlers, sim.OnPost(func(*sim.World, sim.Entity, Note) {}))
	b := openBazaar(t, kind)
	b.Join("bob").Leave()
	ann := b.Join("ann")
	must(t, ann.Command(Handle{}))
	b.rules.Worlds[0].Handlers = later
	must(t, b.Restart(b.rules, 0))
	must(t, ann.Reconnect())
	b.Join("bob")
	b.Step(3)
	ran.expect(t, "gift nothing there takes such a post")
}

func TestSystemsPostToAWrongAddressComesBack(t *testing.T) {
	var ran journal
	kind := paying(&ran, toNobody)
	kind.Systems = []sim.System{func(w *sim.World) {
		if w.Tick() == 2 {
			sim.PostTo(w, "", Payment{1})
			sim.Post(w, sim.WorldID{Kind: "yadr"}, Payment{2})
		}
	}}
	b := openBazaar(t, kind)
	b.Step(4)
	ran.expect(t, "has 1 back from : nothing there takes such a post", "has 2 back from 0: nothing there takes such a post")
	mentions(t, b.reported(), "a post was not sent")
}

func TestQuarantinedEventThatAPlayerPaidForOutlivesItsWorld(t *testing.T) {
	kind := paying(nil, func(w *sim.World, p Payment) { sim.Emit(w, p) })
	kind.Handlers = append(kind.Handlers, sim.OnEvent(func(*sim.World, Payment) { panic("boom") }))
	b := openBazaar(t, kind)
	must(t, b.Join("ann").Command(Handle{}))
	b.reported()
	b.World().Close("over")
	b.Step(1)
	mentions(t, b.reported(), "event=payment", "is parked", "boom", "its world has closed")
}

func TestPartyThatIsTurnedBackIsSeatedThoughAnOnJoinFails(t *testing.T) {
	broken := false
	b := openBazaar(t, sim.Kind{Handlers: []sim.Handler{sim.OnJoin(func(w *sim.World, e sim.Entity) {
		if broken && w.PlayerID(e) == "bob" {
			panic("boom")
		}
	})}})
	ann, bob := b.Join("ann"), b.Join("bob")
	broken = true
	must(t, b.World().Travel(sim.WorldID{Kind: "yard", Key: "far"}, ann.Entity(), bob.Entity()))
	b.Step(5)
	same(t, "their errors, and who is back", []any{ann.Err(), bob.Err(), len(b.World().Players())}, []any{nil, nil, 2})
}
