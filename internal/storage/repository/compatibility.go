package repository

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// In a cluster, nodes of other builds write to the store while this one runs. This file deals with
// the shapes that they add, and with data that this build cannot read.

// ErrUnreadable matches the error for stored data that this build cannot read. It does not match a
// failure of the store itself.
var ErrUnreadable = errors.New("it cannot be read")

// unreadableError makes an error match ErrUnreadable without changing its text.
type unreadableError struct{ error }

func (unreadableError) Is(target error) bool { return target == ErrUnreadable }

// Refresh learns the shapes that have been added since the repository was opened.
func (r *Repository) Refresh(ctx context.Context) error {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	shapes, err := r.store.Shapes(ctx)
	if err != nil {
		return err
	}
	if r.codec.Load() != nil && slices.Equal(shapes, r.shapes) {
		return nil
	}
	texts := map[int64]string{}
	for _, shape := range shapes {
		texts[shape.Number] = shape.Text
	}
	if r.open.Load() && !numbersAll(shapes, codec.Shapes(&r.rules.Catalogue)) {
		return store.ErrLostWrites // A codec made from these could not encode the game's types.
	}
	r.shapes = shapes
	r.codec.Store(codec.NewCodec(&r.rules.Catalogue, texts))
	return nil
}

func numbersAll(shapes []store.Shape, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool {
		return !slices.ContainsFunc(shapes, func(shape store.Shape) bool { return shape.Text == text })
	})
}

// StoreShapes stores the game's shapes if the store lacks any, and learns their numbers. It must be
// called again after the store has lost writes, since the numbers may have been among them.
func (r *Repository) StoreShapes(ctx context.Context) error {
	if err := r.store.AddShapes(ctx, codec.Shapes(&r.rules.Catalogue)); err != nil {
		return err
	}
	return r.Refresh(ctx)
}

// Reopen checks a store again as Open did. It is for a store that another build may have used meanwhile.
func (r *Repository) Reopen(ctx context.Context) error {
	if err := r.StoreShapes(ctx); err != nil {
		return err
	}
	_, err := r.checkStore(ctx)
	return err
}

// SchemaMismatches counts the known shapes that this build cannot read.
func (r *Repository) SchemaMismatches() int { return len(r.codec.Load().SchemaMismatches()) }

// decode reads data with the current codec. If that fails it refreshes the codec and tries once
// more, since the data may use a shape that another node has just added.
func decode[T any](
	ctx context.Context, r *Repository, read func(*codec.Codec, []byte) (T, error), data []byte,
) (T, error) {
	value, err := read(r.codec.Load(), data)
	if err == nil {
		return value, nil
	}
	if err := r.Refresh(ctx); err != nil {
		return value, err
	}
	value, err = read(r.codec.Load(), data)
	if err != nil {
		err = unreadableError{err}
	}
	return value, err
}

// Fits returns an ErrUnreadable unless this build can run a stored world, including its sleeping
// sectors and its characters. It reads those only if the store has a shape that does not fit.
func (r *Repository) Fits(ctx context.Context, registry store.Registry, name tick.WorldID) error {
	kind, err := r.rules.Kind(name.Kind)
	if err != nil || kind.Unsaved {
		return unreadableError{fmt.Errorf("its build has no saved kind of world %q", name.Kind)}
	}
	if err := r.Refresh(ctx); err != nil {
		return err
	}
	stored, _, err := r.store.World(ctx, name)
	if err != nil || stored.Serial == 0 {
		return err
	}
	header, err := codec.DecodeHeader(stored.Header)
	if err == nil {
		err = checkKind(kind, header)
	}
	if err != nil {
		return unreadableError{err}
	}
	mismatches := r.codec.Load().SchemaMismatches()
	if len(mismatches) == 0 {
		return nil
	}
	return registry.Contents(ctx, name, func(data []byte) error {
		var mismatch error
		damage := codec.ShapesUsed(data, func(number int64) {
			if mismatch == nil {
				mismatch = mismatches[number]
			}
		})
		// Damaged data is no reason to refuse the world, since no other build could read it either.
		if mismatch != nil && damage == nil {
			return unreadableError{mismatch}
		}
		return nil
	})
}

// EncodeEvent encodes an event, given by pointer, to be sent to another node.
func (r *Repository) EncodeEvent(event any, sent tick.Moment) []byte {
	return r.codec.Load().EncodePost(tick.Envelope{Sent: sent}, event)
}

// DecodeEvent is the reverse of EncodeEvent.
func (r *Repository) DecodeEvent(ctx context.Context, data []byte) (event any, sent tick.Moment, err error) {
	post, err := decode(ctx, r, (*codec.Codec).DecodePost, data)
	if post.Event == nil && err == nil {
		err = errors.New("the event's type is retired")
	}
	return post.Event, post.Sent, err
}
