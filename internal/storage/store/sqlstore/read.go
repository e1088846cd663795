package sqlstore

import (
	"context"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Shared implements the methods of store.Store that have the same SQL in both databases.
type Shared struct {
	db Database
	// CharacterData is the SQL for the Data of a row of characters. It must not change once the store is open.
	CharacterData string
}

// JoinedPieces is the SQL for the pieces of a row of characters, joined end to end.
const JoinedPieces = `(SELECT string_agg(piece, '' ORDER BY number) FROM character_pieces
	WHERE character_pieces.player = characters.player)`

// DataWithoutPieces is the CharacterData of a store whose format is older than pieces.
const DataWithoutPieces = `data`

// New returns the shared methods of the store that db belongs to.
func New(db Database, characterData string) Shared { return Shared{db, characterData} }

// SelectWorld reads a world's record and its rows of home 0. It is one statement, so it sees one
// moment. The record comes first, in the form of a row whose block is the serial.
const SelectWorld = `SELECT -1, serial, header FROM worlds WHERE kind = $1 AND key = $2
	UNION ALL ` + SelectRows + `
	WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2) AND home = 0
	ORDER BY 1, 2`

// World implements store.Store.
func (s Shared) World(ctx context.Context, name tick.WorldID) (store.WorldRecord, []store.Row, error) {
	rows, err := ReadAll(ctx, s.db, RowColumns, SelectWorld, name.Kind, name.Key)
	if len(rows) == 0 {
		return store.WorldRecord{Name: name}, nil, err
	}
	return store.WorldRecord{Name: name, Serial: rows[0].Block, Header: rows[0].Data}, rows[1:], nil
}

// FindWorld returns a world's row, or the zero WorldRow if there is none.
func FindWorld(c Conn, name tick.WorldID) (WorldRow, error) {
	return One(c, worldColumns, selectWorlds+`WHERE kind = $1 AND key = $2`, name.Kind, name.Key)
}

// Worlds implements store.Store.
func (s Shared) Worlds(ctx context.Context, kind string) ([]tick.WorldID, error) {
	const query = `SELECT kind, key FROM worlds WHERE kind = $1 ORDER BY key`
	return ReadAll(ctx, s.db, WorldIDColumns, query, kind)
}

// Kinds implements store.Store.
func (s Shared) Kinds(ctx context.Context) ([]string, error) {
	return ReadAll(ctx, s.db, Scalar[string], `SELECT DISTINCT kind FROM worlds ORDER BY kind`)
}

// Character implements store.Store.
func (s Shared) Character(ctx context.Context, player string) (store.Character, error) {
	character, err := ReadOne(ctx, s.db, characterColumns, s.selectCharacters()+`WHERE player = $1`, player)
	character.Player = player
	return character, err
}

// SelectHeld returns the query of Held.
func (s Shared) SelectHeld() string { return s.selectCharacters() + whereHolder + `ORDER BY player` }

// The queries of Held and Holders repeat the condition of the partial index
// characters_by_holder, because neither database would use the index otherwise.
const (
	SelectHolders = `SELECT DISTINCT holder_kind, holder_key FROM characters
		WHERE holder_kind <> '' ORDER BY holder_kind, holder_key`

	whereHolder = `WHERE holder_kind <> '' AND holder_kind = $1 AND holder_key = $2 `
)

// Held implements store.Store.
func (s Shared) Held(ctx context.Context, name tick.WorldID) ([]store.Character, error) {
	return ReadAll(ctx, s.db, characterColumns, s.SelectHeld(), name.Kind, name.Key)
}

// Holders implements store.Store.
func (s Shared) Holders(ctx context.Context) ([]tick.WorldID, error) {
	return ReadAll(ctx, s.db, WorldIDColumns, SelectHolders)
}

const whereAddress = `WHERE to_player = $1 AND to_kind = $2 AND to_key = $3 `

// SelectPostPage is the query of Posts.
const SelectPostPage = selectPosts + whereAddress + `AND seq > $4 ORDER BY seq LIMIT $5`

// Posts implements store.Store.
func (s Shared) Posts(ctx context.Context, to tick.Address, after int64, limit int) ([]store.Post, error) {
	to = to.Canonical()
	return ReadAll(ctx, s.db, postColumns, SelectPostPage,
		to.Player, to.World.Kind, to.World.Key, after, max(limit, 0))
}

// CountPosts implements store.Store.
func (s Shared) CountPosts(ctx context.Context, to tick.Address) (int, error) {
	const query = `SELECT count(*) FROM posts ` + whereAddress
	to = to.Canonical()
	return ReadOne(ctx, s.db, Scalar[int], query, to.Player, to.World.Kind, to.World.Key)
}

// Addressees implements store.Store.
func (s Shared) Addressees(ctx context.Context) ([]tick.WorldID, error) {
	return ReadAll(ctx, s.db, WorldIDColumns, `SELECT DISTINCT to_kind, to_key FROM posts
		WHERE to_player = '' AND (to_kind, to_key) > ('', '') ORDER BY to_kind, to_key`)
}

// SelectLinkedPlayer is the query of Linked.
const SelectLinkedPlayer = `SELECT player FROM links WHERE account = $1`

// Linked implements store.Store.
func (s Shared) Linked(ctx context.Context, account string) (player string, err error) {
	return ReadOne(ctx, s.db, Scalar[string], SelectLinkedPlayer, account)
}

// LinkedTo implements store.Store.
func (s Shared) LinkedTo(ctx context.Context, player string) (account string, err error) {
	return ReadOne(ctx, s.db, Scalar[string], `SELECT account FROM links WHERE player = $1`, player)
}

// HeldLinks implements store.Store.
func (s Shared) HeldLinks(ctx context.Context, name tick.WorldID) ([]store.AccountLink, error) {
	const query = selectLinks + `JOIN characters USING (player) ` + whereHolder + `ORDER BY account`
	return ReadAll(ctx, s.db, linkColumns, query, name.Kind, name.Key)
}

// Banned implements store.Store.
func (s Shared) Banned(ctx context.Context, player string) (store.Ban, error) {
	return ReadOne(ctx, s.db, banColumns, selectBans+`WHERE player = $1`, player)
}

// Bans implements store.Store.
func (s Shared) Bans(ctx context.Context, limit int) ([]store.Ban, error) {
	const query = selectBans + `ORDER BY since DESC, player LIMIT $1`
	return ReadAll(ctx, s.db, banColumns, query, max(limit, 0))
}

// Shapes implements store.Store.
func (s Shared) Shapes(ctx context.Context) ([]store.Shape, error) {
	return ReadAll(ctx, s.db, shapeColumns, selectShapes)
}

// UnnumberedShapes returns those of the texts that are not yet stored as a shape.
func (s Shared) UnnumberedShapes(ctx context.Context, texts []string) ([]string, error) {
	shapes, err := s.Shapes(ctx)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, shape := range shapes {
		known[shape.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return known[text] }), nil
}
