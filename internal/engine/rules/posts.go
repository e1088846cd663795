package rules

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file checks the posts and requests that go between worlds. Every event in it is a pointer.

// PreparePost checks that an event could be handled at an address. It returns the post, which has
// no id yet, and whether the post must go through the store.
func (g *Game) PreparePost(to tick.Address, event any) (post tick.Post, stored bool, err error) {
	t, err := g.Type(Event, reflect.TypeOf(event).Elem())
	if err != nil {
		return post, false, err
	}
	if to.World.Key == "" {
		stored = true
		err = g.checkPlayerPost(to, t)
	} else {
		var kind *Kind
		kind, err = g.Kind(to.World.Kind)
		if err != nil {
			return post, false, err
		}
		to.World.Kind = kind.Name
		stored = t.Has(Durable)
		err = kind.checkPost(to.World.Key, t)
	}
	return tick.Post{To: to, Event: event}, stored, cmp.Or(err, g.CheckPortable(event))
}

func (g *Game) checkPlayerPost(to tick.Address, t *Type) error {
	if err := CheckPlayer(to.Player); err != nil {
		return err
	}
	if !g.handlesStored(to, OnPost, t.Go) {
		return fmt.Errorf("no saved kind of world has a sim.OnPost for %v, so no player could be given it", t.Go)
	}
	return nil
}

func (k *Kind) checkPost(key string, t *Type) error {
	switch {
	case !k.TakesPost(t.Go):
		return fmt.Errorf("worlds of the kind %q have no sim.OnPost for %v", k.Name, t.Go)
	case t.Has(Durable) && k.Unsaved:
		return fmt.Errorf("%v is Durable, and the Unsaved kind %q would lose it; post a plain event, or save that kind",
			t.Go, k.Name)
	}
	return CheckKey(key)
}

// handlesStored reports whether a stored post could be handled at an address. That takes a saved
// kind with the handler: the addressed world's kind, or any kind if the post is for a player.
func (g *Game) handlesStored(to tick.Address, trigger Trigger, goType reflect.Type) bool {
	return slices.ContainsFunc(g.Kinds, func(k *Kind) bool {
		return !k.Unsaved && k.Handles(trigger, goType) && (to.Player != "" || to.World.Kind == k.Name)
	})
}

// CheckRequest checks that a world could answer a request, and returns that world's kind.
func (g *Game) CheckRequest(to tick.WorldID, event any) (*Kind, error) {
	kind, err := g.Kind(to.Kind)
	if err != nil {
		return nil, err
	}
	goType := reflect.TypeOf(event).Elem()
	if !kind.Handles(OnRequest, goType) {
		return nil, fmt.Errorf("worlds of the kind %q have no sim.OnRequest for %v", kind.Name, goType)
	}
	return kind, errors.Join(CheckKey(to.Key), g.CheckPortable(event))
}

// CheckPortable refuses an event that names an entity or a timer, which mean nothing in another world.
func (g *Game) CheckPortable(event any) error {
	holdsID := false
	g.Rewrite(Event, event, func(of *schema.Type, n int64) int64 {
		holdsID = holdsID || of.Kind != schema.Time
		return n
	})
	if !holdsID {
		return nil
	}
	return fmt.Errorf("the %v holds an Entity or a Timer, which means nothing outside its world; "+
		"leave it 0, and send the thing's values or a PlayerID", reflect.TypeOf(event).Elem())
}

// HoldsTime reports whether an event has a world time that is not 0.
func (g *Game) HoldsTime(event any) bool {
	holdsTime := false
	g.Rewrite(Event, event, func(of *schema.Type, n int64) int64 {
		holdsTime = holdsTime || of.Kind == schema.Time
		return n
	})
	return holdsTime
}

// Exported returns a copy of an event in which every entity and timer is 0, so that it can leave its world.
func (g *Game) Exported(event any) any {
	return g.Rewrite(Event, event, func(of *schema.Type, n int64) int64 {
		if of.Kind == schema.Time {
			return n
		}
		return 0
	})
}
