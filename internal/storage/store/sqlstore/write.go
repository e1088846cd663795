package sqlstore

import (
	"context"

	"github.com/orrery/orrery/internal/storage/store"
)

// Each of these statements adds one row, and does nothing if the row's key is taken. The functions
// below give their arguments.
const (
	InsertWorld = `INSERT INTO worlds (kind, key, serial, header)
		VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
	InsertCharacter = `INSERT INTO characters (player, version, holder_kind, holder_key, data)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`
	InsertPost = `INSERT INTO posts (id, from_kind, from_key, to_player, to_kind, to_key, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`
	InsertLink = `INSERT INTO links (account, player) VALUES ($1, $2) ON CONFLICT DO NOTHING`
	InsertBan  = insertBan + `ON CONFLICT DO NOTHING`

	insertBan = `INSERT INTO bans (player, reason, since, until) VALUES ($1, $2, $3, $4) `
	insertKey = `INSERT INTO signing_key (id, secret) VALUES (1, $1) `
)

// WorldArgs returns the arguments of InsertWorld.
func WorldArgs(w store.WorldRecord) []any {
	return []any{w.Name.Kind, w.Name.Key, w.Serial, Blob(w.Header)}
}

// CharacterArgs returns the arguments of InsertCharacter.
func CharacterArgs(c store.Character) []any {
	return []any{c.Player, c.Version, c.Holder.Kind, c.Holder.Key, Blob(c.Data)}
}

// PostArgs returns the arguments of InsertPost.
func PostArgs(p store.Post) []any {
	to := p.To.Canonical()
	return []any{p.ID, p.From.Kind, p.From.Key, to.Player, to.World.Kind, to.World.Key, Blob(p.Data)}
}

// BanArgs returns the arguments of InsertBan.
func BanArgs(b store.Ban) []any { return []any{b.Player, b.Reason, b.Since, b.Until} }

// Ban implements store.Store.
func (s Shared) Ban(ctx context.Context, ban store.Ban) error {
	const upsert = insertBan + `ON CONFLICT (player)
		DO UPDATE SET reason = excluded.reason, since = excluded.since, until = excluded.until`
	if err := ban.Check(); err != nil {
		return err
	}
	return s.db.Write(ctx, upsert, BanArgs(ban)...)
}

// Unban implements store.Store.
func (s Shared) Unban(ctx context.Context, player string) error {
	return s.db.Write(ctx, `DELETE FROM bans WHERE player = $1`, player)
}

// Key implements store.Store. If there is a key, it succeeds on a read-only store too.
func (s Shared) Key(ctx context.Context, fresh []byte) ([]byte, error) {
	key, err := ReadOne(ctx, s.db, Scalar[[]byte], selectKey)
	if err != nil || len(key) > 0 || len(fresh) == 0 {
		return key, err
	}
	if err := s.db.Write(ctx, insertKey+`ON CONFLICT DO NOTHING`, fresh); err != nil {
		return nil, err
	}
	// Another caller may have stored a key first.
	return ReadOne(ctx, s.db, Scalar[[]byte], selectKey)
}

// UpsertKey stores its argument as the signing key, in place of any other.
const UpsertKey = insertKey + `ON CONFLICT (id) DO UPDATE SET secret = excluded.secret`

// SetKey implements store.Store.
func (s Shared) SetKey(ctx context.Context, key []byte) error {
	return s.db.Write(ctx, UpsertKey, key)
}

// SelectInUse asks whether the store holds anything that Replace drops only if told to overwrite.
const SelectInUse = `SELECT EXISTS (SELECT 1 FROM worlds) OR EXISTS (SELECT 1 FROM characters)
	OR EXISTS (SELECT 1 FROM links) OR EXISTS (SELECT 1 FROM bans) OR EXISTS (SELECT 1 FROM posts)`

// ReplacedTables returns the tables that Replace empties in both databases.
func ReplacedTables() []string {
	return []string{"blocks", "worlds", "character_pieces", "characters", "links", "bans", "posts", "shapes"}
}
