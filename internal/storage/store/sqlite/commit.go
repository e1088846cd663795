package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// Commit implements store.Store.
func (s *Store) Commit(ctx context.Context, change store.Change) error {
	apply := func(c *conn) error { return c.apply(change) }
	if len(change.Erase) > 0 {
		return s.commitErasure(ctx, change.Erase, apply)
	}
	return s.write(ctx, apply)
}

// Redirect implements store.Store.
func (s *Store) Redirect(ctx context.Context, id string, with store.Post) error {
	return s.write(ctx, func(c *conn) error {
		deleted, err := c.changed(`DELETE FROM posts WHERE id = $1`, id)
		if deleted && err == nil {
			_, err = c.addPost(with)
		}
		return err
	})
}

func (c *conn) apply(change store.Change) error {
	if change.World != nil {
		if retry, err := c.changeWorld(change.World); retry || err != nil {
			return err
		}
	}
	for _, character := range change.Characters {
		if err := c.writeCharacter(character); err != nil {
			return err
		}
	}
	for _, player := range change.Erase {
		if err := c.erase(player); err != nil {
			return err
		}
	}
	for _, post := range change.Posts {
		if _, err := c.addPost(post); err != nil {
			return err
		}
	}
	for _, id := range change.Taken {
		if err := c.exec(`DELETE FROM posts WHERE id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}

// changeWorld saves or deletes a world. It reports whether the change is a retry, in which case the
// rest of the change has been applied already too.
func (c *conn) changeWorld(change *store.WorldChange) (retry bool, err error) {
	stored, err := sqlstore.FindWorld(c, change.Name)
	if err != nil {
		return false, err
	}
	if retry, err := change.Check(stored.WorldRecord); retry || err != nil {
		return retry, err
	}
	switch {
	case change.Delete:
		return false, c.deleteWorld(stored.ID)
	case stored.Serial == 0:
		stored.ID, err = c.addWorld(change.WorldRecord)
	default:
		err = c.exec(`UPDATE worlds SET serial = $1, header = $2 WHERE id = $3`,
			change.Serial, sqlstore.Blob(change.Header), stored.ID)
	}
	if err != nil {
		return false, err
	}
	for _, row := range change.Rows {
		if err := c.writeRow(stored.ID, row); err != nil {
			return false, err
		}
	}
	return false, nil
}

// addWorld returns the new world's id, or 0 if its name is taken.
func (c *conn) addWorld(w store.WorldRecord) (int64, error) {
	const insert = sqlstore.InsertWorld + ` RETURNING id`
	return sqlstore.One(c, sqlstore.Scalar[int64], insert, sqlstore.WorldArgs(w)...)
}

func (c *conn) deleteWorld(id int64) error {
	if err := c.exec(`DELETE FROM blocks WHERE world = $1`, id); err != nil {
		return err
	}
	return c.exec(`DELETE FROM worlds WHERE id = $1`, id)
}

func (c *conn) writeRow(world int64, row store.Row) error {
	if row.Data == nil {
		return c.exec(`DELETE FROM blocks WHERE world = $1 AND home = $2 AND block = $3`,
			world, row.Home, row.Block)
	}
	return c.exec(`INSERT INTO blocks (world, home, block, data) VALUES ($1, $2, $3, $4)
		ON CONFLICT (world, home, block) DO UPDATE SET data = excluded.data`,
		world, row.Home, row.Block, row.Data)
}

// SQLite rewrites an index's entry whenever one of its columns is set, even to the same value. So
// the usual write, by the world that already holds the character, does not set the holder. It does
// not delete any pieces either.
const (
	insertCharacter = `INSERT INTO characters (player, version, holder_kind, holder_key, data, pieces)
		SELECT $1, $2, $3, $4, $5, $6 WHERE $7 = 0 ON CONFLICT DO NOTHING`
	updateCharacter = `UPDATE characters SET version = $2, data = $5, pieces = $6
		WHERE player = $1 AND version = $2 - 1 AND holder_kind = $3 AND holder_key = $4 AND pieces = $7`
	replaceCharacter = `UPDATE characters SET version = $2, holder_kind = $3, holder_key = $4, data = $5, pieces = $6
		WHERE player = $1 AND version = $2 - 1 AND $7 IN (0, pieces)`
)

func (c *conn) writeCharacter(ch store.Character) error {
	args := append(sqlstore.CharacterArgs(ch), ch.Pieces(), ch.KeptPieces)
	query := updateCharacter
	if ch.Version == 1 {
		query = insertCharacter
	}
	written, err := c.changed(query, args...)
	if !written && err == nil {
		written, err = c.changed(replaceCharacter, args...)
		if written && err == nil {
			err = c.exec(`DELETE FROM character_pieces WHERE player = $1 AND number > $2`, ch.Player, ch.KeptPieces)
		}
	}
	switch {
	case err != nil:
		return err
	case !written:
		return ch.Conflict()
	case len(ch.Piece) > 0:
		return c.exec(`INSERT INTO character_pieces VALUES ($1, $2, $3)`, ch.Player, ch.Pieces(), ch.Piece)
	}
	return nil
}

func (c *conn) erase(player string) error {
	if err := c.exec(`DELETE FROM characters WHERE player = $1`, player); err != nil {
		return err
	}
	if err := c.exec(`DELETE FROM links WHERE player = $1`, player); err != nil {
		return err
	}
	return c.exec(`DELETE FROM posts WHERE to_player = $1 AND to_player <> ''`, player)
}

func (c *conn) addPost(p store.Post) (added bool, err error) {
	return c.changed(sqlstore.InsertPost, sqlstore.PostArgs(p)...)
}
