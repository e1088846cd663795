// Package repository joins a game's types to a store: values go in and values come out. Its calls wait for the store,
// and it starts no goroutine, so a server and a test drive it alike.
package repository

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// Repository is a store that has been found to fit a game. Any goroutine may use it.
type Repository struct {
	rules *rules.Game
	store store.Store
	codec atomic.Pointer[codec.Codec]
	// Playing reports whether a player has a seat, and so exists though they may not have been saved yet. It may be set
	// before the archive is used.
	Playing func(ctx context.Context, player string) (bool, error)

	refreshing sync.Mutex
	shapes     []store.Shape // that codec was made from
}

// Open checks that the game can read all that the store holds, asleep or not. If it cannot, nothing is written.
func Open(ctx context.Context, rules *rules.Game, s store.Store) (*Repository, error) {
	a := &Repository{rules: rules, store: s}
	misfits, err := a.check(ctx)
	if err != nil {
		return nil, err
	}
	if len(misfits) > 0 {
		err = s.DropShapes(ctx, slices.Sorted(maps.Keys(misfits)))
	}
	if err := errors.Join(err, s.AddShapes(ctx, codec.Shapes(&rules.Catalogue))); err != nil {
		return nil, err
	}
	return a, a.Refresh(ctx)
}

// Check returns the error with which Open would refuse a store, or with which something in it would fail to load
// later. It only reads the store.
func Check(ctx context.Context, rules *rules.Game, s store.Store) error {
	a := &Repository{rules: rules, store: s}
	if _, err := a.check(ctx); err != nil || !a.codec.Load().Converts() {
		return err
	}
	return a.convertAll(ctx)
}

// check returns the shapes that do not fit the game, if nothing stored has one.
func (a *Repository) check(ctx context.Context) (misfits map[int64]error, err error) {
	if err := a.Refresh(ctx); err != nil {
		return nil, err
	}
	misfits = a.codec.Load().SchemaMismatches()
	complaints, err := a.inUse(ctx, misfits)
	if err != nil {
		return nil, err
	}
	kinds, err := a.store.Kinds(ctx)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if _, err := a.rules.Kind(kind); err != nil && !a.rules.Catalogue.Retired[kind] {
			complaints = append(complaints, fmt.Errorf("there are saved worlds of the kind %q, which the game no longer has; "+
				"add sim.Retired(%[1]q) to Game.Types to leave them be, or rename them in an export", kind))
		}
	}
	misfiled, err := a.misfiled(ctx)
	if err != nil {
		return nil, err
	}
	complaints = append(complaints, misfiled...)
	if len(complaints) > 0 {
		return nil, fmt.Errorf("what is saved does not fit the game, and has been left as it is:\n%w", errors.Join(complaints...))
	}
	return misfits, nil
}

// inUse returns the misfits of the shapes that something stored has. That takes reading the whole store, but only on
// the first start after a type was changed: a shape that nothing has is then dropped.
func (a *Repository) inUse(ctx context.Context, misfits map[int64]error) (complaints []error, err error) {
	if len(misfits) == 0 {
		return nil, nil
	}
	used, allFound := map[int64]bool{}, errors.New("all found")
	look := func(data []byte) error {
		err := codec.ShapesUsed(data, func(number int64) {
			if misfits[number] != nil {
				used[number] = true
			}
		})
		if err == nil && len(used) == len(misfits) {
			return allFound
		}
		return err
	}
	err = a.store.Scan(ctx, store.Visitor{
		Row:       func(_ tick.WorldID, row store.Row) error { return look(row.Data) },
		Character: func(c store.Character) error { return look(c.Data) },
		Post:      func(p store.Post) error { return look(p.Data) },
	})
	if err != nil && !errors.Is(err, allFound) {
		return nil, err
	}
	for _, number := range slices.Sorted(maps.Keys(used)) {
		complaints = append(complaints, misfits[number])
	}
	return complaints, nil
}

// Character loads a player's character, or nil if they have none.
func (a *Repository) Character(ctx context.Context, player string) (*tick.Character, error) {
	character, _, err := a.Locate(ctx, player)
	return character, err
}

// Locate is Character, with the world that holds it or that it was on its way to.
func (a *Repository) Locate(ctx context.Context, player string) (*tick.Character, tick.WorldID, error) {
	stored, err := a.store.Character(ctx, player)
	if err != nil || stored.Version == 0 {
		return nil, tick.WorldID{}, err
	}
	character, err := a.decodeCharacter(ctx, stored)
	return character, stored.Holder, err
}

// Held loads the characters that a world holds or that were on their way to it, by player. One that cannot be read is
// left out, and its own login says why.
func (w *WorldSaves) Held(ctx context.Context) (map[string]*tick.Character, error) {
	stored, err := w.archive.store.Held(ctx, w.name)
	held := map[string]*tick.Character{}
	for _, c := range stored {
		if character, err := w.archive.decodeCharacter(ctx, c); err == nil {
			held[c.Player] = character
		} else if !errors.Is(err, ErrUnreadable) {
			return nil, err
		}
	}
	if len(held) == 0 {
		return held, err
	}
	links, err := w.archive.store.HeldLinks(ctx, w.name)
	for _, link := range links {
		if character := held[link.Player]; character != nil {
			character.Account = link.Account
		}
	}
	return held, err
}

func (a *Repository) decodeCharacter(ctx context.Context, stored store.Character) (*tick.Character, error) {
	character, err := decode(ctx, a, (*codec.Codec).DecodeCharacter, stored.Data)
	if err != nil {
		return nil, fmt.Errorf("the character of %s: %w", stored.Player, err)
	}
	character.Version = stored.Version
	return &character, nil
}

// Unfinished lists the worlds that should be running: matches that a stop cut short, and worlds with players in
// them or posts waiting.
func (a *Repository) Unfinished(ctx context.Context) ([]tick.WorldID, error) {
	names, err := a.store.Addressees(ctx)
	holders, holdersErr := a.store.Holders(ctx)
	for _, name := range holders {
		if kind, unknown := a.rules.Kind(name.Kind); unknown == nil && !kind.Unsaved {
			names = append(names, name)
		}
	}
	err = errors.Join(err, holdersErr)
	if err != nil {
		return nil, err
	}
	err = a.store.Scan(ctx, store.Visitor{World: func(w store.WorldRecord) error {
		if a.isToBeDeleted(w) {
			names = append(names, w.Name)
		}
		return nil
	}})
	return names, err
}

// isToBeDeleted reports whether a saved world would be deleted if it were opened and nobody came.
func (a *Repository) isToBeDeleted(w store.WorldRecord) bool {
	kind, unknown := a.rules.Kind(w.Name.Kind)
	if unknown != nil || kind.Persistent || kind.Unsaved {
		return false
	}
	header, _ := codec.DecodeHeader(w.Header) // A damaged one is reported as its world fails to load.
	return !header.Retained || rules.IsSecret(w.Name.Key)
}
