// Package repository saves and loads a game's values: it encodes them with package codec, and keeps
// the bytes in a store. Its calls block until the store answers, and it starts no goroutine, so a
// server and a test can drive it in the same way.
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

// Repository is a store whose contents have been checked against a game's types. Any goroutine may
// use it.
type Repository struct {
	// Playing reports whether a player has a seat. Such a player exists, although they may not have
	// been saved yet. It is optional, and must be set before the repository is used.
	Playing func(ctx context.Context, player string) (bool, error)

	rules *rules.Game
	store store.Store
	codec atomic.Pointer[codec.Codec]
	open  atomic.Bool // This is set once the codec can encode all of the game's types.

	refreshing sync.Mutex    // Refresh holds this lock, which guards shapes.
	shapes     []store.Shape // These are the shapes that the codec was made from.
}

// Copier is a store that can keep a copy of itself, so that an upgrade can be undone.
type Copier interface {
	// CopyBeforeConverting makes a copy, unless conversions is empty or was the same at the last call.
	CopyBeforeConverting(ctx context.Context, conversions string) error
}

// Open checks that the game can read everything in the store, including the worlds and sectors that
// are not loaded, and then stores the game's shapes. If the check fails, nothing is written.
func Open(ctx context.Context, compiled *rules.Game, s store.Store) (*Repository, error) {
	r := &Repository{rules: compiled, store: s}
	mismatches, err := r.checkStore(ctx)
	if err != nil {
		return nil, err
	}
	if copier, ok := s.(Copier); ok {
		if err := copier.CopyBeforeConverting(ctx, r.codec.Load().Conversions()); err != nil {
			return nil, err
		}
	}
	if len(mismatches) > 0 { // Nothing that is stored uses these shapes.
		err = s.DropShapes(ctx, slices.Sorted(maps.Keys(mismatches)))
	}
	if err := errors.Join(err, r.StoreShapes(ctx)); err != nil {
		return nil, err
	}
	r.open.Store(true)
	return r, nil
}

// Check returns the error with which Open would refuse a store, or with which something in it would
// fail to load later. It only reads the store.
func Check(ctx context.Context, compiled *rules.Game, s store.Store) error {
	r := &Repository{rules: compiled, store: s}
	if _, err := r.checkStore(ctx); err != nil {
		return err
	}
	return r.convertAll(ctx)
}

// checkStore returns an error if anything stored does not fit the game. Otherwise it returns the
// shapes that do not fit but are unused.
func (r *Repository) checkStore(ctx context.Context) (mismatches map[int64]error, err error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	mismatches = r.codec.Load().SchemaMismatches()
	problems, err := r.mismatchesInUse(ctx, mismatches)
	if err != nil {
		return nil, err
	}
	kinds, err := r.store.Kinds(ctx)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if _, err := r.rules.Kind(kind); err != nil && !r.rules.Catalogue.Retired[kind] {
			problems = append(problems, fmt.Errorf(
				"there are saved worlds of the kind %q, which the game no longer has; "+
					"add sim.Retired(%[1]q) to Game.Types to leave them be, or rename them in an export", kind))
		}
	}
	kindProblems, err := r.checkSavedKinds(ctx)
	if err != nil {
		return nil, err
	}
	problems = append(problems, kindProblems...)
	if len(problems) > 0 {
		return nil, fmt.Errorf("what is saved does not fit the game, and has been left as it is:\n%w\n"+
			"if a later build saved it, the command downgrade says what going back would drop",
			errors.Join(problems...))
	}
	return mismatches, nil
}

// mismatchesInUse returns the errors of the mismatched shapes that something stored still uses.
// That takes a read of the whole store, but only on the first start after a type has changed,
// because Open then drops the unused shapes.
func (r *Repository) mismatchesInUse(ctx context.Context, mismatches map[int64]error) (problems []error, err error) {
	if len(mismatches) == 0 {
		return nil, nil
	}
	used := map[int64]bool{}
	allFound := errors.New("all found") // This ends the scan early.
	look := func(data []byte) error {
		err := codec.ShapesUsed(data, func(number int64) {
			if mismatches[number] != nil {
				used[number] = true
			}
		})
		if err == nil && len(used) == len(mismatches) {
			return allFound
		}
		return err
	}
	err = r.store.Scan(ctx, store.Visitor{
		Row:       func(_ tick.WorldID, row store.Row) error { return look(row.Data) },
		Character: func(c store.Character) error { return look(c.Data) },
		Post:      func(p store.Post) error { return look(p.Data) },
	})
	if err != nil && !errors.Is(err, allFound) {
		return nil, err
	}
	for _, number := range slices.Sorted(maps.Keys(used)) {
		problems = append(problems, mismatches[number])
	}
	return problems, nil
}

// Unfinished lists the worlds that a server should open when it starts: those with posts waiting,
// those with players in them or a journal, and matches that a stop cut short. A world may be listed twice.
func (r *Repository) Unfinished(ctx context.Context) ([]tick.WorldID, error) {
	names, addresseesErr := r.store.Addressees(ctx)
	holders, holdersErr := r.store.Holders(ctx)
	if err := errors.Join(addresseesErr, holdersErr); err != nil {
		return nil, err
	}
	for _, name := range holders {
		if kind, err := r.rules.Kind(name.Kind); err == nil && !kind.Unsaved {
			names = append(names, name)
		}
	}
	journaled, err := r.store.Journaled(ctx)
	if err != nil {
		return nil, err
	}
	unread := map[tick.WorldID]bool{} // These are the journals that no world will read.
	for _, name := range journaled {
		unread[name] = true
	}
	err = r.store.Scan(ctx, store.Visitor{World: func(w store.WorldRecord) error {
		kind, err := r.rules.Kind(w.Name.Kind)
		hasJournal := unread[w.Name] && err == nil && !kind.Unsaved
		if hasJournal || r.isToBeDeleted(w) {
			names = append(names, w.Name)
			delete(unread, w.Name)
		}
		return nil
	}})
	if err != nil || !r.store.JournalsAreLocal() { // In a cluster, another build may read them.
		return names, err
	}
	for name := range unread {
		err = errors.Join(err, r.DeleteJournal(ctx, name))
	}
	return names, err
}

// isToBeDeleted reports whether a saved world would be deleted if it were opened and nobody came.
func (r *Repository) isToBeDeleted(w store.WorldRecord) bool {
	kind, err := r.rules.Kind(w.Name.Kind)
	if err != nil || kind.Persistent || kind.Unsaved {
		return false
	}
	return !isRetained(w)
}

// RetainedSecrets lists the stored matches and private worlds that last until the game closes them,
// since they have taken a durable post.
func (r *Repository) RetainedSecrets(ctx context.Context) (names []tick.WorldID, err error) {
	err = r.store.Scan(ctx, store.Visitor{World: func(w store.WorldRecord) error {
		if rules.IsSecret(w.Name.Key) && isRetained(w) {
			names = append(names, w.Name)
		}
		return nil
	}})
	return names, err
}

// FindRetained looks for a world that RetainedSecrets would list, by its key alone. It returns zero if
// there is none.
func (r *Repository) FindRetained(ctx context.Context, key string) (tick.WorldID, error) {
	for _, kind := range r.rules.Kinds {
		if kind.Persistent || kind.Unsaved || !kind.TakesPosts() {
			continue
		}
		name := tick.WorldID{Kind: kind.Name, Key: key}
		stored, _, err := r.store.World(ctx, name)
		if err != nil {
			return tick.WorldID{}, err
		}
		if isRetained(stored) {
			return name, nil
		}
	}
	return tick.WorldID{}, nil
}

func isRetained(w store.WorldRecord) bool {
	header, _ := codec.DecodeHeader(w.Header) // A damaged header is reported when its world fails to load.
	return header.Retained
}
