package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/sim"
)

type (
	Purse struct{ Coins int32 }
	// Wish is the one command. Its party is everyone in the sender's world, but for "queue" and "go".
	Wish struct{ Verb, Text string }
	// Receipt is the message that follows each coin.
	Receipt  struct{ Coins int32 }
	Rumour   struct{ Text string }
	Letter   struct{ Text string }
	Gift     struct{ Coins int32 }
	Verdict  struct{ Text string }
	Ballast  struct{ Text string }
	Question struct{}
	Answer   struct{ Node string }
	// Glow is Transient.
	Glow struct{ Level int32 }
	// Hat is a component that only a later build has.
	Hat struct{ Size int32 }
)

func worldID(name string) sim.WorldID {
	switch kind, key, _ := strings.Cut(name, "/"); kind {
	case "private":
		return sim.Private(key)
	case "invited":
		return sim.Invited(key)
	default:
		return sim.WorldID{Kind: kind, Key: key}
	}
}

func route(_ context.Context, login sim.Login) (sim.WorldID, error) {
	return worldID(login.Params["world"]), nil
}

// game has towns that last, booths for two, lifts with copies, rings for a queue's matches, and unsaved tents.
func (n *node) game() sim.Game {
	note := n.fleet.diary.note
	handlers := []sim.Handler{
		sim.OnAdmit(func(w *sim.World, _ sim.Login) error {
			if w.ID().Key == "shut" {
				return errors.New("no entry")
			}
			return nil
		}),
		sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Purse{}) }),
		sim.OnJoin(func(w *sim.World, e sim.Entity) {
			note("joined %s with %d: %s", w.ID(), len(w.Players()), w.PlayerID(e))
		}),
		sim.OnLeave(func(w *sim.World, e sim.Entity, why sim.LeaveReason) {
			note("left %s: %s %s", w.ID(), w.PlayerID(e), why)
		}),
		sim.OnTravelFailed(func(w *sim.World, party []sim.Entity, why error) {
			note("%d turned back to %s: %v", len(party), w.ID(), why)
		}),
		sim.OnCommand(grant),
		sim.OnTimer(func(w *sim.World, _ sim.Entity, _ Verdict) { w.Close("fled") }),
		sim.OnTimer(func(w *sim.World, _ sim.Entity, r Rumour) { note("alarm in %s: %s", w.ID(), r.Text) }),
		sim.OnPost(func(w *sim.World, _ sim.Entity, r Rumour) { note("rumour in %s: %s", w.ID(), r.Text) }),
		sim.OnPost(func(w *sim.World, _ sim.Entity, l Letter) { note("letter in %s: %s", w.ID(), l.Text) }),
		sim.OnPost(func(w *sim.World, e sim.Entity, g Gift) { sim.Col[Purse](w).Mut(e).Coins += g.Coins }),
		sim.OnRequest(func(*sim.World, Question) (Answer, error) { return Answer{n.name}, nil }),
		sim.OnReply(func(w *sim.World, _ sim.Entity, _ Question, a Answer, err error) {
			note("reply in %s: %s %v", w.ID(), a.Node, err)
		}),
	}
	watch := func(w *sim.World) {
		for _, e := range w.Players() {
			if !w.Connected(e) {
				note("away: %s", w.PlayerID(e))
			}
		}
	}
	kinds := []sim.Kind{
		{Name: "town", Persistent: true, MaxSpectators: 1}, {Name: "booth", MaxPlayers: 2}, {Name: "lift", MaxPlayers: 1, Copies: true},
		{Name: "ring"}, {Name: "tent", Unsaved: true, MaxSpectators: 1},
	}
	for i := range kinds {
		kinds[i].SeeAll, kinds[i].Linger, kinds[i].Handlers, kinds[i].Systems = true, time.Hour, handlers, []sim.System{watch}
	}
	return sim.Game{
		Name: "fleet", Worlds: kinds, Queues: []sim.Queue{{Name: "three", Kind: "ring", Min: 3}},
		Types: []sim.Type{
			sim.Component[Purse]("purse", sim.Replicated), sim.Command[Wish]("wish"), sim.Message[Receipt]("receipt"),
			sim.Event[Rumour]("rumour"), sim.Event[Letter]("letter", sim.Durable), sim.Event[Gift]("gift", sim.Durable),
			sim.Event[Verdict]("verdict", sim.Durable), sim.Event[Question]("question"), sim.Event[Answer]("answer"),
			sim.Component[Ballast]("ballast"), sim.Component[Glow]("glow", sim.Transient),
		},
	}
}

func grant(w *sim.World, e sim.Entity, wish Wish) error {
	switch wish.Verb {
	case "coin":
		purse := sim.Col[Purse](w).Mut(e)
		purse.Coins++
		for _, to := range append(w.Spectators(), e) {
			sim.Send(w, to, Receipt(*purse))
		}
	case "glow":
		// The later entity gets the earlier slot, once the first has been swept.
		w.Add(e, Glow{int32(w.Spawn())})
		w.Spawn(Glow{1})
	case "shuffle":
		w.Destroy(sim.Entity(sim.Col[Glow](w).Get(e).Level))
	case "reglow":
		w.Spawn(Glow{2})
	case "glows":
		var levels []int32
		for glowing := range sim.Join(sim.Col[Glow](w)) {
			levels = append(levels, min(sim.Col[Glow](w).Get(glowing).Level, 3))
		}
		return fmt.Errorf("the glows are %v", levels)
	case "consult":
		sim.Request(w, e, patience, Question{})
	case "hat":
		w.Add(e, Hat{7})
	case "hatstand":
		w.Spawn(Hat{7})
	case "hoard":
		w.Spawn(Purse{100})
	case "ballast":
		kibibytes, err := strconv.Atoi(wish.Text)
		if err != nil {
			return err
		}
		for range kibibytes {
			w.Spawn(Ballast{strings.Repeat("x", 1<<10)})
		}
	case "alarm":
		sim.At(w, e, w.Date().Add(time.Second), Rumour{wish.Text})
	case "go":
		return w.Travel(worldID(wish.Text), e)
	case "waver":
		return errors.Join(w.Travel(worldID(wish.Text), e), w.Travel(worldID("lift/0"), e))
	case "flee":
		sim.After(w, 0, time.Millisecond, Verdict{})
		return w.Travel(worldID(wish.Text), e)
	case "lead":
		return w.Travel(worldID(wish.Text), w.Players()...)
	case "queue":
		return w.Enqueue("three", sim.Ticket{}, e)
	case "finish":
		sim.Finish(w, Verdict{wish.Text})
	case "close":
		w.Close(wish.Text)
	case "label":
		w.SetLabel(wish.Text)
	case "whisper":
		sim.Post(w, worldID(wish.Text), Rumour{w.ID().String()})
	case "write":
		sim.Post(w, worldID(wish.Text), Letter{w.ID().String()})
	case "give":
		sim.PostTo(w, sim.PlayerID(wish.Text), Gift{10})
	case "ask":
		sim.RequestOf(w, worldID(wish.Text), e, patience, Question{})
	}
	return nil
}

// withHats is the later build. It lists the new type first, so that the others' numbers change.
func withHats(game *sim.Game) {
	game.Types = append([]sim.Type{sim.Component[Hat]("hat", sim.Replicated), sim.Message[Hat]("hat")}, game.Types...)
}
