// Package game turns what a developer declares with package sim into the rules that worlds run.
package game

import (
	"errors"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

var builtins = world.Builtins{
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
	IsPublic: reflect.TypeFor[sim.Public](),
}

// Compile checks a game. Its error lists every mistake, one a line.
func Compile(g sim.Game) (*world.Rules, error) {
	types, common := sim.Types(g.Types...), []sim.Handler(nil)
	if len(g.Queues) > 0 {
		types, common = sim.Types(types, sim.Command[sim.LeaveQueue]("leaveQueue")), []sim.Handler{sim.OnCommand(leaveQueue)}
	}
	rules, err := world.NewRules(g.Name, builtins, []world.Declaration{world.Declaration(types)})
	mistakes := []error{err}
	if len(g.Worlds) == 0 {
		mistakes = append(mistakes, errors.New("the game has no kind of world; add one to Game.Worlds"))
	}
	for _, k := range g.Worlds {
		kind := world.Kind{
			Name: k.Name, TickRate: k.TickRate, MaxPlayers: k.MaxPlayers, Linger: k.Linger, Map: k.Map,
			SectorSize: k.SectorSize, ViewRadius: k.ViewRadius, SeeAll: k.SeeAll,
			Persistent: k.Persistent, Unsaved: k.Unsaved, Large: k.Large,
			MaxEntities: k.MaxEntities, MaxSpectators: k.MaxSpectators, Copies: k.Copies, Grace: k.Grace, MaxRewind: k.MaxRewind,
			PublicInvitations: k.PublicInvitations,
		}
		for _, system := range k.Systems {
			kind.Systems = append(kind.Systems, world.Handle("", nil, system, func(w *world.World, _ ecs.ID, _ any) error {
				system((*sim.World)(w))
				return nil
			}))
		}
		var handlers []world.Handler
		for _, h := range slices.Concat(k.Handlers, common) {
			handlers = append(handlers, world.Handler(h))
		}
		mistakes = append(mistakes, rules.AddKind(kind, handlers))
	}
	for _, q := range g.Queues {
		mistakes = append(mistakes, rules.AddQueue(queueOf(q)))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return rules, nil
}
