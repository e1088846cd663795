package sqlite

import (
	"context"
	"encoding/json"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// read lends f an idle reader.
func read[T any](ctx context.Context, s *Store, f func(*conn) (T, error)) (none T, _ error) {
	if err := s.ended(ctx); err != nil {
		return none, err
	}
	select {
	case c := <-s.readers:
		defer func() { s.readers <- c }()
		value, err := f(c)
		if err != nil {
			return none, s.explain(err)
		}
		return value, nil
	case <-ctx.Done():
		return none, ctx.Err()
	case <-s.closing:
		return none, store.ErrClosed
	}
}

func readAll[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	return read(ctx, s, func(c *conn) ([]T, error) { return all(c, fields, query, args...) })
}

func readOne[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (T, error) {
	return read(ctx, s, func(c *conn) (T, error) { return one(c, fields, query, args...) })
}

func (c *conn) world(name tick.WorldID) (storedWorld, error) {
	return one(c, worldFields, selectWorlds+`WHERE kind = $1 AND key = $2`, name.Kind, name.Key)
}

// World implements store.Store.
func (s *Store) World(ctx context.Context, name tick.WorldID) (store.WorldRecord, []store.Row, error) {
	var stored storedWorld
	rows, err := read(ctx, s, func(c *conn) (rows []store.Row, err error) {
		err = c.transact("BEGIN", func() error {
			stored, err = c.world(name)
			if err == nil {
				rows, err = all(c, rowFields, selectRows+`WHERE world = $1 AND home = 0 ORDER BY block`, stored.id)
			}
			return err
		})
		return rows, err
	})
	stored.Name = name
	return stored.WorldRecord, rows, err
}

// Worlds implements store.Store.
func (s *Store) Worlds(ctx context.Context, kind string) ([]tick.WorldID, error) {
	return readAll(ctx, s, nameFields, `SELECT kind, key FROM worlds WHERE kind = $1 ORDER BY key`, kind)
}

// Kinds implements store.Store.
func (s *Store) Kinds(ctx context.Context) ([]string, error) {
	return readAll(ctx, s, scalar[string], `SELECT DISTINCT kind FROM worlds ORDER BY kind`)
}

// The homes are one JSON array, so that one statement serves any number of them.
const selectHomes = selectRows + `WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2)
	AND home IN (SELECT value FROM json_each($3)) ORDER BY home, block`

// Rows implements store.Store.
func (s *Store) Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]store.Row, error) {
	list, err := json.Marshal(homes)
	if err != nil {
		return nil, err
	}
	return readAll(ctx, s, rowFields, selectHomes, name.Kind, name.Key, string(list))
}

// Character implements store.Store.
func (s *Store) Character(ctx context.Context, player string) (store.Character, error) {
	character, err := readOne(ctx, s, characterFields, selectCharacters+`WHERE player = $1`, player)
	character.Player = player
	return character, err
}

// Both repeat the condition of characters_by_holder, without which SQLite would not use it.
const (
	selectHeld    = selectCharacters + `WHERE holder_kind <> '' AND holder_kind = $1 AND holder_key = $2 ORDER BY player`
	selectHolders = `SELECT DISTINCT holder_kind, holder_key FROM characters WHERE holder_kind <> '' ORDER BY holder_kind, holder_key`
)

// Held implements store.Store.
func (s *Store) Held(ctx context.Context, name tick.WorldID) ([]store.Character, error) {
	return readAll(ctx, s, characterFields, selectHeld, name.Kind, name.Key)
}

// Holders implements store.Store.
func (s *Store) Holders(ctx context.Context) ([]tick.WorldID, error) {
	return readAll(ctx, s, nameFields, selectHolders)
}

const whereAddress = `WHERE to_player = $1 AND to_kind = $2 AND to_key = $3 `

// Posts implements store.Store.
func (s *Store) Posts(ctx context.Context, to tick.Address, after int64, limit int) ([]store.Post, error) {
	to = to.Canonical()
	return readAll(ctx, s, postFields, selectPosts+whereAddress+`AND seq > $4 ORDER BY seq LIMIT $5`,
		to.Player, to.World.Kind, to.World.Key, after, max(limit, 0))
}

// CountPosts implements store.Store.
func (s *Store) CountPosts(ctx context.Context, to tick.Address) (int, error) {
	to = to.Canonical()
	return readOne(ctx, s, scalar[int], `SELECT count(*) FROM posts `+whereAddress, to.Player, to.World.Kind, to.World.Key)
}

// Addressees implements store.Store.
func (s *Store) Addressees(ctx context.Context) ([]tick.WorldID, error) {
	return readAll(ctx, s, nameFields, `SELECT DISTINCT to_kind, to_key FROM posts
		WHERE to_player = '' AND (to_kind, to_key) > ('', '') ORDER BY to_kind, to_key`)
}
