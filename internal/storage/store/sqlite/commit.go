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
// the usual write, by the world that already holds the character, does not set the holder.
const (
	updateCharacter = `UPDATE characters SET version = $1, data = $4
		WHERE player = $5 AND version = $1 - 1 AND holder_kind = $2 AND holder_key = $3`
	moveCharacter = `UPDATE characters SET version = $1, holder_kind = $2, holder_key = $3, data = $4
		WHERE player = $5 AND version = $1 - 1`
)

func (c *conn) writeCharacter(ch store.Character) error {
	if ch.Version == 1 {
		if added, err := c.addCharacter(ch); added || err != nil {
			return err
		}
		return ch.Conflict()
	}
	for _, query := range []string{updateCharacter, moveCharacter} {
		written, err := c.changed(query,
			ch.Version, ch.Holder.Kind, ch.Holder.Key, sqlstore.Blob(ch.Data), ch.Player)
		if written || err != nil {
			return err
		}
	}
	return ch.Conflict()
}

func (c *conn) addCharacter(ch store.Character) (added bool, err error) {
	return c.changed(sqlstore.InsertCharacter, sqlstore.CharacterArgs(ch)...)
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
