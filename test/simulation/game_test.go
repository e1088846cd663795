package simulation_test

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

type (
	// Deed is the command. No two that are sent have one ID.
	Deed struct {
		ID             int32
		Verb, To, Item string
		Botch          string // How the command is to fail, or "".
		Brittle        bool   // It makes a brittle parcel.
	}
	DurableDeed Deed
	// Deeds lists what a character has done.
	Deeds struct{ IDs sim.List[int32] }
	// Ballast makes half of the characters large enough to be saved in pieces.
	Ballast struct{ Text string }
	// Receipt is the message that follows each deed.
	Receipt struct{ ID int32 }
	// Item must exist once. Its tag can be found in the store's bytes.
	Item struct{ Tag string }
	// Parcel is an item in a durable post. Its handlers often fail if it is brittle.
	Parcel struct {
		Tag     string
		Brittle bool
	}
	// Tossed is an item in an event.
	Tossed Parcel
	// Wrapped is an item in a timer, which unpacks it or else posts it to a world.
	Wrapped struct {
		Parcel Parcel
		To     string
	}
	// Minted is the durable event for each new item.
	Minted struct{ ID int32 }
	// Critter comes, wanders, changes and goes, so that there is something to see.
	Critter struct{ Mood int32 }
)

const (
	sectorSize = 64
	grace      = 6 * time.Second
)

var (
	lasting      = []string{"town/a", "town/b", "inn/a", "wilds/a"}
	destinations = append([]string{"tent/a"}, lasting...)
	teams        = []string{"red", "blue"}
)

// witness is told what happens in the game's worlds, and may make them fail.
type witness interface {
	tempted(w *sim.World)
	ticked(w *sim.World)
	joined(w *sim.World, player sim.Entity)
	did(w *sim.World, player sim.Entity, deed Deed)
	returned(w *sim.World, player sim.Entity, why sim.Undelivered)
}

// nobody witnesses replays.
type nobody struct{}

func (nobody) tempted(*sim.World)                               {}
func (nobody) ticked(*sim.World)                                {}
func (nobody) joined(*sim.World, sim.Entity)                    {}
func (nobody) did(*sim.World, sim.Entity, Deed)                 {}
func (nobody) returned(*sim.World, sim.Entity, sim.Undelivered) {}

func newGame(by witness) sim.Game {
	obey := func(w *sim.World, player sim.Entity, deed Deed) error {
		if err := carryOut(w, player, deed); err != nil {
			return err
		}
		by.did(w, player, deed)
		deeds := sim.Col[Deeds](w).Mut(player)
		deeds.IDs = deeds.IDs.Append(deed.ID)
		sim.Send(w, player, Receipt{deed.ID})
		if deed.Botch != "" {
			return botch(w, player, deed.Botch)
		}
		return nil
	}
	kinds := []sim.Kind{
		{Name: "town", Persistent: true, MaxSpectators: 1}, {Name: "inn", Persistent: true, MaxPlayers: 2, SeeAll: true},
		{Name: "wilds", Persistent: true, Large: true}, {Name: "ring", SeeAll: true}, {Name: "tent", Unsaved: true},
	}
	for i := range kinds {
		kind := &kinds[i]
		kind.TickRate, kind.SectorSize, kind.ViewRadius, kind.Grace, kind.Linger = 10, sectorSize, 1, grace, time.Second
		kind.Systems = []sim.System{breed, wither, motion.Steer, motion.Move, by.tempted, by.ticked}
		kind.Handlers = []sim.Handler{
			sim.OnAdmit(admit),
			sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Deeds{}, motion.Speed{Max: 40}) }),
			sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Ballast{strings.Repeat(".", 3000*w.Rand().IntN(2))}) }),
			sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position(somewhere(w, 1))) }),
			sim.OnJoin(func(w *sim.World, e sim.Entity) { risk(w, e, sim.Col[Jinx](w).Get(e).Joins) }),
			sim.OnJoin(by.joined),
			sim.OnLeave(func(w *sim.World, e sim.Entity, _ sim.LeaveReason) { risk(w, e, sim.Col[Jinx](w).Get(e).Leaves) }),
			sim.OnCommand(obey),
			sim.OnCommand(func(w *sim.World, e sim.Entity, deed DurableDeed) error { return obey(w, e, Deed(deed)) }),
			sim.OnPost(unpack),
			sim.OnReturn(func(w *sim.World, e sim.Entity, parcel Parcel, why sim.Undelivered) {
				by.returned(w, e, why)
				unpack(w, e, parcel)
			}),
			sim.OnEvent(func(w *sim.World, tossed Tossed) { unpack(w, 0, Parcel(tossed)) }),
			sim.OnTimer(unwrap),
			sim.OnTimer(func(w *sim.World, e sim.Entity, _ Cure) { sim.Col[Hex](w).Remove(e) }),
		}
	}
	return sim.Game{
		Name: "simulation", Worlds: kinds, Queues: []sim.Queue{{Name: "pair", Kind: "ring", Min: 2}},
		Types: []sim.Type{
			motion.Types(), sim.Command[Deed]("deed"), sim.Command[DurableDeed]("durableDeed", sim.Durable), sim.Message[Receipt]("receipt"),
			sim.Component[Deeds]("deeds", sim.OwnerOnly), sim.Component[Item]("item", sim.Replicated), sim.Component[Critter]("critter", sim.Replicated),
			sim.Event[Parcel]("parcel", sim.Durable), sim.Event[Minted]("minted", sim.Durable),
			sim.Event[Tossed]("tossed"), sim.Event[Wrapped]("wrapped"), sim.Event[Cure]("cure"),
			sim.Component[Hex]("hex"), sim.Component[Jinx]("jinx"), sim.Component[Ballast]("ballast"),
		},
	}
}

func worldID(name string) sim.WorldID {
	kind, key, _ := strings.Cut(name, "/")
	return sim.WorldID{Kind: kind, Key: key}
}

func somewhere(w *sim.World, sectors float64) space.Vec {
	reach := sectors * sectorSize
	return space.Vec{X: (2*w.Rand().Float64() - 1) * reach, Y: (2*w.Rand().Float64() - 1) * reach}
}

func admit(w *sim.World, _ sim.Login) error {
	if w.ID().Kind == "inn" && w.Rand().IntN(4) == 0 {
		return errors.New("not today")
	}
	return nil
}

func breed(w *sim.World) {
	critters, random := sim.Col[Critter](w), w.Rand()
	if critters.Len() < 6 && random.IntN(4) == 0 {
		e := w.Spawn(Critter{}, sim.Position(somewhere(w, 2)), motion.Velocity(somewhere(w, 0.5)))
		if team := random.IntN(4); team < len(teams) {
			w.Add(e, sim.Audience{Groups: sim.ListOf(teams[team])})
		}
	}
	for e := range sim.Join(critters) {
		switch random.IntN(40) {
		case 0:
			w.Destroy(e)
		case 1, 2:
			w.Add(e, motion.Velocity(somewhere(w, 0.5)))
		case 3, 4, 5:
			critters.Mut(e).Mood++
		}
	}
}

func carryOut(w *sim.World, player sim.Entity, deed Deed) error {
	switch deed.Verb {
	case "jump":
		w.Teleport(player, somewhere(w, 5))
	case "side":
		w.Add(player, sim.Viewer{Groups: sim.ListOf(teams[deed.ID%2])})
	case "travel":
		return w.Travel(worldID(deed.To), player)
	case "lead":
		return w.Travel(worldID(deed.To), w.Players()...)
	case "queue":
		return w.Enqueue("pair", sim.Ticket{}, player)
	case "home":
		w.SendHome(player)
	case "sulk":
		w.Kick(player, "as asked")
	case "close":
		w.Close("closing time")
	case "hex":
		hex(w, player)
	case "hex a critter":
		hex(w, w.Spawn(Critter{}, sim.Position(w.Position(player))))
	case "jinx joins", "jinx leaves":
		w.Add(player, Jinx{Joins: deed.Verb == "jinx joins", Leaves: deed.Verb == "jinx leaves"})
	case "mint", "take", "drop", "send", "give", "toss", "wrap", "relay":
		return trade(w, player, deed)
	}
	return nil
}

// trade never destroys an item, nor leaves one in a world that will be deleted.
func trade(w *sim.World, player sim.Entity, deed Deed) error {
	leavesItHere := deed.Verb == "drop" || deed.Verb == "toss" || deed.Verb == "relay"
	if kind := w.ID().Kind; kind == "tent" || kind == "ring" && leavesItHere {
		return errors.New("not here")
	}
	if deed.Verb == "mint" {
		w.SpawnIn(player, Item{tagOf(deed.ID)})
		sim.Emit(w, Minted{deed.ID})
		return nil
	}
	items, parcel := sim.Col[Item](w), Parcel{deed.Item, deed.Brittle}
	delay := time.Duration(deed.ID%10) * time.Second / 10
	for e := range sim.Join(items) {
		if holder := w.Parent(e); items.Get(e).Tag != deed.Item || holder != 0 && holder != player {
			continue
		}
		switch deed.Verb {
		case "take":
			sim.Col[sim.Position](w).Remove(e)
			return w.SetParent(e, player)
		case "drop":
			w.Add(e, sim.Position(w.Position(player)))
			return w.SetParent(e, 0)
		case "send":
			sim.Post(w, worldID(deed.To), parcel)
		case "give":
			sim.PostTo(w, sim.PlayerID(deed.To), parcel)
		case "toss":
			sim.Emit(w, Tossed(parcel))
		case "wrap":
			sim.After(w, player, delay, Wrapped{Parcel: parcel})
		case "relay":
			sim.After(w, 0, delay, Wrapped{parcel, deed.To})
		}
		w.Destroy(e)
		return nil
	}
	return errors.New("no such item")
}

func unpack(w *sim.World, player sim.Entity, parcel Parcel) {
	switch {
	case player != 0:
		w.SpawnIn(player, Item{parcel.Tag})
	case w.ID().Kind == "ring":
		sim.Post(w, worldID("town/a"), parcel)
	default:
		w.Spawn(Item{parcel.Tag}, sim.Position(somewhere(w, 2)))
	}
	risk(w, player, parcel.Brittle)
}

func unwrap(w *sim.World, owner sim.Entity, wrapped Wrapped) {
	if wrapped.To == "" {
		unpack(w, owner, wrapped.Parcel)
		return
	}
	sim.Post(w, worldID(wrapped.To), wrapped.Parcel)
	risk(w, owner, wrapped.Parcel.Brittle)
}

const tagStart, tagSize = "<item ", len("<item 0000>")

func tagOf(id int32) string { return fmt.Sprintf("%s%04d>", tagStart, id) }
