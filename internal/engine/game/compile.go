// Package game compiles a sim.Game into a rules.Game. It only translates, and package rules does
// the checking. The two are separate because this one imports sim, and sim imports rules.
package game

import (
	"errors"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

var builtins = world.Builtins(world.SimTypes{
	Entity:   reflect.TypeFor[sim.Entity](),
	Time:     reflect.TypeFor[sim.Time](),
	Timer:    reflect.TypeFor[sim.Timer](),
	Position: reflect.TypeFor[sim.Position](),
	Audience: reflect.TypeFor[sim.Audience](),
	Viewer:   reflect.TypeFor[sim.Viewer](),
	Watching: reflect.TypeFor[sim.Watching](),
	Queued:   reflect.TypeFor[sim.Queued](),
	Matched:  reflect.TypeFor[sim.Matched](),
	Origin:   reflect.TypeFor[sim.Origin](),
	Public:   reflect.TypeFor[sim.Public](),
})

// Compile checks a game. Its error lists every mistake, one to a line.
func Compile(g sim.Game) (*rules.Game, error) {
	types := sim.Types(g.Types...)
	var commonHandlers []sim.Handler
	if len(g.Queues) > 0 {
		types = sim.Types(types, sim.Command[sim.LeaveQueue]("leaveQueue"))
		commonHandlers = []sim.Handler{sim.OnCommand(leaveQueue)}
	}
	compiled, err := rules.NewGame(g.Name, builtins, []rules.Declaration{rules.Declaration(types)})
	mistakes := []error{err}
	if len(g.Worlds) == 0 {
		mistakes = append(mistakes, errors.New("the game has no kind of world; add one to Game.Worlds"))
	}
	for _, k := range g.Worlds {
		var handlers []rules.Handler
		for _, h := range slices.Concat(k.Handlers, commonHandlers) {
			handlers = append(handlers, rules.Handler(h))
		}
		mistakes = append(mistakes, compiled.AddKind(kindOf(k), handlers))
	}
	for _, q := range g.Queues {
		mistakes = append(mistakes, compiled.AddQueue(queueOf(q)))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return compiled, nil
}

func kindOf(k sim.Kind) rules.Kind {
	kind := rules.Kind{
		Name:              k.Name,
		TickRate:          k.TickRate,
		MaxPlayers:        k.MaxPlayers,
		MaxSpectators:     k.MaxSpectators,
		MaxEntities:       k.MaxEntities,
		Copies:            k.Copies,
		PublicInvitations: k.PublicInvitations,
		Grace:             k.Grace,
		SectorSize:        k.SectorSize,
		ViewRadius:        k.ViewRadius,
		SeeAll:            k.SeeAll,
		Persistent:        k.Persistent,
		Unsaved:           k.Unsaved,
		Large:             k.Large,
		Linger:            k.Linger,
		MaxRewind:         k.MaxRewind,
		Map:               k.Map,
	}
	for _, system := range k.Systems {
		kind.Systems = append(kind.Systems, world.Handle("", nil, system, func(w *world.World, _ ecs.ID, _ any) error {
			system((*sim.World)(w))
			return nil
		}))
	}
	return kind
}
