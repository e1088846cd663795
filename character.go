package orrery

import (
	"context"
	"errors"
	"reflect"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// ErrNoCharacter means that a player has never been in a saved world, or has been erased.
var ErrNoCharacter = errors.New("the player has no character")

// Entity is a copy of a player's entity, or of something that it holds.
type Entity struct {
	// ID is what other entities of the same character refer to it by.
	ID sim.Entity
	// Components holds the saved ones, as structs. See [Get].
	Components []any
	// Children are the entities that it holds directly.
	Children []*Entity
}

// Get returns an entity's component, and whether it has one.
func Get[T any](e *Entity) (component T, ok bool) {
	for _, c := range e.Components {
		component, ok = c.(T)
		if ok {
			break
		}
	}
	return component, ok
}

// Character returns a player's character. If they are in a world, it waits for that to save, and so is up to date.
func (s *Server) Character(ctx context.Context, player sim.PlayerID) (*Entity, error) {
	character, err := s.node.Character(ctx, string(player))
	if err != nil {
		return nil, err
	}
	if character == nil {
		return nil, ErrNoCharacter
	}
	return treeOf(character.Entities), nil
}

// Erase deletes a player's character and the posts that wait for it. If they are in a world, they leave it first.
// Should they come back, they start anew. A ban on them stays.
func (s *Server) Erase(ctx context.Context, player sim.PlayerID) error {
	return s.node.Erase(ctx, string(player))
}

func treeOf(entities []tick.Entity) *Entity {
	byID := map[uint64]*Entity{}
	for _, e := range entities {
		byID[e.ID] = &Entity{ID: sim.Entity(e.ID)}
	}
	for _, e := range entities {
		for _, component := range e.Components {
			if parent, ok := component.(*world.Parent); ok {
				holder := byID[uint64(parent.Entity)]
				holder.Children = append(holder.Children, byID[e.ID])
			} else if _, isResumeState := component.(*resume.State); !isResumeState {
				byID[e.ID].Components = append(byID[e.ID].Components, reflect.ValueOf(component).Elem().Interface())
			}
		}
	}
	return byID[entities[0].ID]
}
