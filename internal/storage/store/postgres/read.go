package postgres

import (
	"context"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// World implements store.Store. It is one statement, and so one moment: the header comes first, as if it were a row.
func (s *Store) World(ctx context.Context, name tick.WorldID) (store.WorldRecord, []store.Row, error) {
	rows, err := readAll(ctx, s, rowFields, `WITH w AS (SELECT * FROM worlds WHERE kind = $1 AND key = $2)
		SELECT -1, serial, header FROM w UNION ALL `+selectRows+`WHERE world = (SELECT id FROM w) AND home = 0 ORDER BY 1, 2`,
		[]byte(name.Kind), []byte(name.Key))
	if len(rows) == 0 {
		return store.WorldRecord{Name: name}, nil, err
	}
	return store.WorldRecord{Name: name, Serial: rows[0].Block, Header: rows[0].Data}, rows[1:], nil
}

// Worlds implements store.Store.
func (s *Store) Worlds(ctx context.Context, kind string) ([]tick.WorldID, error) {
	return readAll(ctx, s, nameFields, `SELECT kind, key FROM worlds WHERE kind = $1 ORDER BY key`, []byte(kind))
}

// Kinds implements store.Store.
func (s *Store) Kinds(ctx context.Context) ([]string, error) {
	return readAll(ctx, s, textField, `SELECT DISTINCT kind FROM worlds ORDER BY kind`)
}

// Rows implements store.Store.
func (s *Store) Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]store.Row, error) {
	return readAll(ctx, s, rowFields, selectRows+`WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2)
		AND home = ANY ($3) ORDER BY home, block`, []byte(name.Kind), []byte(name.Key), homes)
}

// Character implements store.Store.
func (s *Store) Character(ctx context.Context, player string) (store.Character, error) {
	character, err := readOne(ctx, s, characterFields, selectCharacters+`WHERE player = $1`, []byte(player))
	character.Player = player
	return character, err
}

// Held implements store.Store. It repeats the condition of characters_by_holder, without which that would not be used.
func (s *Store) Held(ctx context.Context, name tick.WorldID) ([]store.Character, error) {
	return readAll(ctx, s, characterFields, selectCharacters+`WHERE holder_kind <> '' AND holder_kind = $1 AND holder_key = $2 ORDER BY player`,
		[]byte(name.Kind), []byte(name.Key))
}

// Holders implements store.Store.
func (s *Store) Holders(ctx context.Context) ([]tick.WorldID, error) {
	return readAll(ctx, s, nameFields, `SELECT DISTINCT holder_kind, holder_key FROM characters WHERE holder_kind <> '' ORDER BY 1, 2`)
}

const whereAddress = `WHERE to_player = $1 AND to_kind = $2 AND to_key = $3 `

func addressArguments(to tick.Address, more ...any) []any {
	to = to.Canonical()
	return append([]any{[]byte(to.Player), []byte(to.World.Kind), []byte(to.World.Key)}, more...)
}

// Posts implements store.Store.
func (s *Store) Posts(ctx context.Context, to tick.Address, after int64, limit int) ([]store.Post, error) {
	return readAll(ctx, s, postFields, selectPosts+whereAddress+`AND seq > $4 ORDER BY seq LIMIT $5`, addressArguments(to, after, max(limit, 0))...)
}

// CountPosts implements store.Store.
func (s *Store) CountPosts(ctx context.Context, to tick.Address) (int, error) {
	return readOne(ctx, s, scalar[int], `SELECT count(*) FROM posts `+whereAddress, addressArguments(to)...)
}

// Addressees implements store.Store.
func (s *Store) Addressees(ctx context.Context) ([]tick.WorldID, error) {
	return readAll(ctx, s, nameFields, `SELECT DISTINCT to_kind, to_key FROM posts WHERE to_player = '' AND (to_kind, to_key) > ('', '') ORDER BY 1, 2`)
}
