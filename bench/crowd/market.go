package main

import (
	"context"
	"errors"
	"math"
	"strconv"
	"sync/atomic"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

const (
	markets         = 4
	tokensPerMarket = 250
	reach           = 768 // as far as a player is sure to see, so all within it is awake
)

// Token is never made or destroyed once its world has started. It lies at a position, or a player holds it.
type Token struct{ Serial int32 }

// Trader counts the commands that a player has had carried out, so that a save can be held against their answers.
type Trader struct{ Trades, Haggles int32 }

type (
	// PickUp takes the nearest token.
	PickUp struct{}
	// Drop leaves a token where the player stands.
	Drop struct{}
	// Hand gives a token to the nearest player.
	Hand struct{}
	// Haggle only counts. It is not durable, so until the next save only the journal has it.
	Haggle struct{}
	// Roam travels to one of the other markets.
	Roam struct{}
)

var errEmptyHanded = errors.New("you have no token")

func (s scene) market() sim.Game {
	return sim.Game{
		Name: "crowd",
		Types: []sim.Type{
			motion.Types(),
			sim.Enum[Kind]("player", "resident"),
			sim.Component[Creature]("creature", sim.Replicated),
			sim.Component[Token]("token", sim.Replicated),
			sim.Component[Trader]("trader", sim.OwnerOnly),
			sim.Command[PickUp]("pickUp", sim.Durable),
			sim.Command[Drop]("drop", sim.Durable),
			sim.Command[Hand]("hand", sim.Durable),
			sim.Command[Haggle]("haggle"),
			sim.Command[Roam]("roam"),
		},
		Worlds: []sim.Kind{{
			Name: s.name, Persistent: true, Large: true,
			Systems: []sim.System{s.live, motion.Steer, s.bounce, motion.Move},
			Handlers: []sim.Handler{
				sim.OnStart(s.scatterTokens), sim.OnCreate(s.spawnTrader),
				sim.OnCommand(pickUp), sim.OnCommand(drop), sim.OnCommand(hand), sim.OnCommand(haggle),
				sim.OnCommand(roam),
			},
		}},
	}
}

// marketRouter deals players out in turn, so one who comes back may bring their tokens to another world.
func marketRouter() func(context.Context, sim.Login) (sim.WorldID, error) {
	var arrivals atomic.Int64
	return func(context.Context, sim.Login) (sim.WorldID, error) {
		return sim.WorldID{Key: strconv.Itoa(int(arrivals.Add(1)-1) % markets)}, nil
	}
}

func (s scene) scatterTokens(w *sim.World) {
	number, _ := strconv.Atoi(w.ID().Key)
	for i := range tokensPerMarket {
		w.Spawn(s.anywhere(w), Token{Serial: int32(number*tokensPerMarket + i)})
	}
}

func (s scene) spawnTrader(w *sim.World, e sim.Entity) {
	s.spawn(w, e)
	w.Add(e, Trader{})
}

func pickUp(w *sim.World, e sim.Entity, _ PickUp) error {
	positions := sim.Col[sim.Position](w)
	token := nearest(w, e, w.Within(positions.Get(e).Vec(), reach), sim.Col[Token](w).Has)
	if token == 0 {
		return errors.New("no token is near")
	}
	positions.Remove(token)
	return trade(w, e, token, e)
}

func drop(w *sim.World, e sim.Entity, _ Drop) error {
	held := w.Children(e)
	if len(held) == 0 {
		return errEmptyHanded
	}
	w.Add(held[0], sim.Col[sim.Position](w).Get(e))
	return trade(w, e, held[0], 0)
}

func hand(w *sim.World, e sim.Entity, _ Hand) error {
	held := w.Children(e)
	if len(held) == 0 {
		return errEmptyHanded
	}
	to := nearest(w, e, w.Players(), func(other sim.Entity) bool { return other != e })
	if to == 0 {
		return errors.New("nobody else is here")
	}
	return trade(w, e, held[0], to)
}

func haggle(w *sim.World, e sim.Entity, _ Haggle) error {
	sim.Col[Trader](w).Mut(e).Haggles++
	return nil
}

func roam(w *sim.World, e sim.Entity, _ Roam) error {
	here, _ := strconv.Atoi(w.ID().Key)
	there := (here + 1 + w.Rand().IntN(markets-1)) % markets
	return w.Travel(sim.WorldID{Kind: w.ID().Kind, Key: strconv.Itoa(there)}, e)
}

// trade gives a token to a holder, or to the ground for 0.
func trade(w *sim.World, trader, token, holder sim.Entity) error {
	sim.Col[Trader](w).Mut(trader).Trades++
	return w.SetParent(token, holder)
}

// nearest returns 0 if no candidate fits.
func nearest(w *sim.World, to sim.Entity, candidates []sim.Entity, fits func(sim.Entity) bool) (found sim.Entity) {
	positions, least := sim.Col[sim.Position](w), math.Inf(1)
	from := positions.Get(to).Vec()
	for _, e := range candidates {
		if distance := positions.Get(e).Vec().Sub(from).Len(); fits(e) && distance < least {
			found, least = e, distance
		}
	}
	return found
}
