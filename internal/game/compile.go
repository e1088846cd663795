// Package game turns what a developer declares with package sim into the rules that worlds run.
package game

import (
	"errors"
	"reflect"

	"github.com/orrery/orrery/internal/ecs"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

var builtins = world.Builtins{
	Entity:   reflect.TypeFor[sim.Entity](),
	Time:     reflect.TypeFor[sim.Time](),
	Timer:    reflect.TypeFor[sim.Timer](),
	Position: reflect.TypeFor[sim.Position](),
	Audience: reflect.TypeFor[sim.Audience](),
	Viewer:   reflect.TypeFor[sim.Viewer](),
	IsPublic: reflect.TypeFor[sim.Public](),
}

// Compile checks a game. Its error lists every mistake, one a line.
func Compile(g sim.Game) (*world.Rules, error) {
	rules, err := world.NewRules(g.Name, builtins, []world.Declaration{world.Declaration(sim.Types(g.Types...))})
	mistakes := []error{err}
	if len(g.Worlds) == 0 {
		mistakes = append(mistakes, errors.New("the game has no kind of world; add one to Game.Worlds"))
	}
	for _, k := range g.Worlds {
		kind := world.Kind{
			Name: k.Name, TickRate: k.TickRate, MaxPlayers: k.MaxPlayers, Linger: k.Linger, Map: k.Map,
			SectorSize: k.SectorSize, ViewRadius: k.ViewRadius, SeeAll: k.SeeAll,
			Persistent: k.Persistent, Unsaved: k.Unsaved, Large: k.Large,
		}
		for _, system := range k.Systems {
			kind.Systems = append(kind.Systems, world.Handle("", nil, system, func(w *world.World, _ ecs.ID, _ any) error {
				system((*sim.World)(w))
				return nil
			}))
		}
		var handlers []world.Handler
		for _, h := range k.Handlers {
			handlers = append(handlers, world.Handler(h))
		}
		mistakes = append(mistakes, rules.AddKind(kind, handlers))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return rules, nil
}
