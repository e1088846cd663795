package repository

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// In a cluster, other builds write to the store while this one runs, and so may add shapes.

// ErrUnreadable marks the error of something stored that this build cannot read, as against the store's own.
var ErrUnreadable = errors.New("it cannot be read")

type unreadable struct{ error }

func (unreadable) Is(target error) bool { return target == ErrUnreadable }

// Refresh learns the shapes that have been added since the archive was opened.
func (a *Repository) Refresh(ctx context.Context) error {
	a.refreshing.Lock()
	defer a.refreshing.Unlock()
	shapes, err := a.store.Shapes(ctx)
	if err != nil || a.codec.Load() != nil && slices.Equal(shapes, a.shapes) {
		return err
	}
	texts := map[int64]string{}
	for _, shape := range shapes {
		texts[shape.Number] = shape.Text
	}
	a.shapes = shapes
	a.codec.Store(codec.NewCodec(&a.rules.Catalogue, texts))
	return nil
}

// SchemaMismatches counts the known shapes that this build cannot read.
func (a *Repository) SchemaMismatches() int { return len(a.codec.Load().SchemaMismatches()) }

// decode tries once more after a failure, in case that was for a new shape.
func decode[T any](ctx context.Context, a *Repository, read func(*codec.Codec, []byte) (T, error), data []byte) (T, error) {
	value, err := read(a.codec.Load(), data)
	if err == nil {
		return value, nil
	}
	if err := a.Refresh(ctx); err != nil {
		return value, err
	}
	value, err = read(a.codec.Load(), data)
	if err != nil {
		err = unreadable{err}
	}
	return value, err
}

// Fits returns an ErrUnreadable unless this build can run a stored world, with its sleeping sectors and its characters.
// Those are read only if the store has a shape that does not fit.
func (a *Repository) Fits(ctx context.Context, registry store.Registry, name tick.WorldID) error {
	kind, err := a.rules.Kind(name.Kind)
	if err != nil || kind.Unsaved {
		return unreadable{fmt.Errorf("its build has no saved kind of world %q", name.Kind)}
	}
	if err := a.Refresh(ctx); err != nil {
		return err
	}
	stored, _, err := a.store.World(ctx, name)
	if err != nil || stored.Serial == 0 {
		return err
	}
	header, err := codec.DecodeHeader(stored.Header)
	if err == nil {
		err = checkKind(kind, header)
	}
	if err != nil {
		return unreadable{err}
	}
	misfits := a.codec.Load().SchemaMismatches()
	if len(misfits) == 0 {
		return nil
	}
	return registry.Contents(ctx, name, func(data []byte) error {
		var misfit error
		damage := codec.ShapesUsed(data, func(number int64) {
			if misfit == nil {
				misfit = misfits[number]
			}
		})
		if misfit != nil && damage == nil { // what is damaged is no worse off here
			return unreadable{misfit}
		}
		return nil
	})
}

// EncodeEvent writes an event, given by pointer, for another node.
func (a *Repository) EncodeEvent(event any) []byte {
	return a.codec.Load().EncodeValue(schema.Events, event)
}

// DecodeEvent is the reverse of EncodeEvent.
func (a *Repository) DecodeEvent(ctx context.Context, data []byte) (any, error) {
	event, err := decode(ctx, a, (*codec.Codec).DecodeValue, data)
	if event == nil && err == nil {
		err = errors.New("the event's type is retired")
	}
	return event, err
}
