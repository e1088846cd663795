package rules

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing/fstest"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
	"github.com/orrery/orrery/tiled"
)

var handlers = []sim.Handler{
	sim.OnStart(func(w *sim.World) { w.Spawn(Sample) }),
	sim.OnCreate(enlist),
	sim.OnCommand(obey),
	sim.OnCommand(func(w *sim.World, player sim.Entity, s Sampler) error {
		sim.SendNear(w, player, 10, s)
		return nil
	}),
	sim.OnTimer(func(w *sim.World, _ sim.Entity, bell Bell) {
		almanac := sim.MutRes[Almanac](w)
		almanac.Bells = almanac.Bells.Append(bell.Name)
	}),
	sim.OnPost(func(w *sim.World, player sim.Entity, parcel Parcel) {
		sailor := sim.Col[Sailor](w).Mut(player)
		sailor.Parcels = sailor.Parcels.Append(parcel.Name)
	}),
	sim.OnReply(func(w *sim.World, _ sim.Entity, asked Question, reply Forecast, err error) {
		if errors.Is(err, sim.ErrTimeout) {
			reply.Text = fmt.Sprint("none for day ", asked.Day)
		}
		sim.MutRes[Almanac](w).Forecast = reply.Text
	}),
	sim.OnRequest(func(w *sim.World, _ Question) (Forecast, error) {
		return Forecast{Text: sim.Res[Almanac](w).Forecast}, nil
	}),
	sim.OnTravelFailed(func(w *sim.World, _ []sim.Entity, reason error) {
		almanac := sim.MutRes[Almanac](w)
		almanac.Bells = almanac.Bells.Append(reason.Error())
	}),
	motion.OnContact[Item, Purse](func(w *sim.World, coin, player sim.Entity) {
		sim.Col[Purse](w).Mut(player).Coins++
		w.Destroy(coin)
	}),
}

// Game has a small world, a large one, a match and a lobby.
var Game = sim.Game{
	Name:  "harbour",
	Types: []sim.Type{types},
	Worlds: []sim.Kind{
		{Name: "port", Persistent: true, MaxPlayers: 8, Map: quay(), Systems: []sim.System{motion.Steer, motion.Move, trail}, Handlers: handlers},
		{Name: "isles", Persistent: true, Large: true, ViewRadius: 1, Grace: time.Hour, Handlers: append([]sim.Handler{sim.OnSector(plant)}, handlers[1:]...)},
		{Name: "regatta", SeeAll: true, MaxPlayers: 4, Grace: time.Hour, Handlers: handlers[1:]},
		{Name: "tavern", Unsaved: true},
	},
	Queues: []sim.Queue{{Name: "race", Kind: "regatta", Min: 2}},
}

// Route goes by the parameter "code", or else "kind".
func Route(_ context.Context, login sim.Login) (sim.WorldID, error) {
	if code := login.Params["code"]; code != "" {
		return sim.Invited(code), nil
	}
	return worldNamed(login.Params["kind"]), nil
}

// Authenticate takes "ticket-NAME".
func Authenticate(_ context.Context, token string) (string, error) {
	if name, ok := strings.CutPrefix(token, "ticket-"); ok {
		return name, nil
	}
	return "", errors.New("that is no ticket")
}

// Forecaster answers a world's question.
func Forecaster(context.Context, sim.WorldID, Question) (Forecast, error) {
	return Forecast{Text: "fair"}, nil
}

// quay has one wall, whose near side is at x = 100.
func quay() *space.Map {
	const drawn = `<map orientation="orthogonal" width="20" height="20" tilewidth="16" tileheight="16">
<objectgroup name="walls"><object id="1" type="wall" x="100" y="-100" width="20" height="200"/></objectgroup></map>`
	m, err := tiled.Load(fstest.MapFS{"quay.tmx": {Data: []byte(drawn)}}, "quay.tmx")
	if err != nil {
		panic(err)
	}
	walls, err := m.Walls()
	if err != nil {
		panic(err)
	}
	return walls
}

func enlist(w *sim.World, player sim.Entity) {
	ring := w.SpawnIn(w.SpawnIn(player, Item{Name: "chest"}), Item{Name: "ring"})
	w.Add(player, Sailor{Worn: ring}, Purse{Coins: 1 << 60}, Wake{})
	w.Add(player, sim.Position(space.Vec{40, 8}), motion.Round(10), motion.Speed{Max: 200})
}

func trail(w *sim.World) {
	wakes, velocities := sim.Col[Wake](w), sim.Col[motion.Velocity](w)
	for e := range sim.Join(wakes, velocities, sim.Not(sim.Col[Palm](w))) {
		wakes.Mut(e).Length = space.Vec(velocities.Get(e)).Len()
	}
}

func plant(w *sim.World, sector sim.Sector, first bool) {
	if first && sector.X == 0 && sector.Y == 0 {
		w.Spawn(Palm{}, sim.Position{64, 64})
	}
}
