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
	}
	DurableDeed Deed
	// Deeds lists what a character has done.
	Deeds struct{ IDs sim.List[int32] }
	// Receipt is the message that follows each deed.
	Receipt struct{ ID int32 }
	// Item must exist once. Its tag can be found in the store's bytes.
	Item   struct{ Tag string }
	Parcel Item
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
	ticked(w *sim.World)
	joined(w *sim.World, player sim.Entity)
	did(w *sim.World, player sim.Entity, deed Deed)
}

// nobody witnesses replays.
type nobody struct{}

func (nobody) ticked(*sim.World)                {}
func (nobody) joined(*sim.World, sim.Entity)    {}
func (nobody) did(*sim.World, sim.Entity, Deed) {}

func newGame(by witness) sim.Game {
	obey := func(w *sim.World, player sim.Entity, deed Deed) error {
		if err := carryOut(w, player, deed); err != nil {
			return err
		}
		by.did(w, player, deed)
		deeds := sim.Col[Deeds](w).Mut(player)
		deeds.IDs = deeds.IDs.Append(deed.ID)
		sim.Send(w, player, Receipt{deed.ID})
		return nil
	}
	kinds := []sim.Kind{
		{Name: "town", Persistent: true, MaxSpectators: 1}, {Name: "inn", Persistent: true, MaxPlayers: 2, SeeAll: true},
		{Name: "wilds", Persistent: true, Large: true}, {Name: "ring", SeeAll: true}, {Name: "tent", Unsaved: true},
	}
	for i := range kinds {
		kind := &kinds[i]
		kind.TickRate, kind.SectorSize, kind.ViewRadius, kind.Grace, kind.Linger = 10, sectorSize, 1, grace, time.Second
		kind.Systems = []sim.System{breed, motion.Steer, motion.Move, by.ticked}
		kind.Handlers = []sim.Handler{
			sim.OnAdmit(admit),
			sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Deeds{}, motion.Speed{Max: 40}) }),
			sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position(somewhere(w, 1))) }),
			sim.OnJoin(by.joined),
			sim.OnCommand(obey),
			sim.OnCommand(func(w *sim.World, e sim.Entity, deed DurableDeed) error { return obey(w, e, Deed(deed)) }),
			sim.OnPost(unpack),
		}
	}
	return sim.Game{
		Name: "simulation", Worlds: kinds, Queues: []sim.Queue{{Name: "pair", Kind: "ring", Min: 2}},
		Types: []sim.Type{
			motion.Types(), sim.Command[Deed]("deed"), sim.Command[DurableDeed]("durableDeed", sim.Durable), sim.Message[Receipt]("receipt"),
			sim.Component[Deeds]("deeds", sim.OwnerOnly), sim.Component[Item]("item", sim.Replicated), sim.Component[Critter]("critter", sim.Replicated),
			sim.Event[Parcel]("parcel", sim.Durable), sim.Event[Minted]("minted", sim.Durable),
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
	case "mint", "take", "drop", "send", "give":
		return trade(w, player, deed)
	}
	return nil
}

// trade never destroys an item, nor leaves one in a world that will be deleted.
func trade(w *sim.World, player sim.Entity, deed Deed) error {
	if kind := w.ID().Kind; kind == "tent" || kind == "ring" && deed.Verb == "drop" {
		return errors.New("not here")
	}
	if deed.Verb == "mint" {
		w.SpawnIn(player, Item{tagOf(deed.ID)})
		sim.Emit(w, Minted{deed.ID})
		return nil
	}
	items := sim.Col[Item](w)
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
			sim.Post(w, worldID(deed.To), Parcel{deed.Item})
		case "give":
			sim.PostTo(w, sim.PlayerID(deed.To), Parcel{deed.Item})
		}
		w.Destroy(e)
		return nil
	}
	return errors.New("no such item")
}

func unpack(w *sim.World, player sim.Entity, parcel Parcel) {
	if player != 0 {
		w.SpawnIn(player, Item(parcel))
	} else {
		w.Spawn(Item(parcel), sim.Position(somewhere(w, 2)))
	}
}

const tagStart, tagSize = "<item ", len("<item 0000>")

func tagOf(id int32) string { return fmt.Sprintf("%s%04d>", tagStart, id) }
