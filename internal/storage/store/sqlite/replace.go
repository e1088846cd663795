package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// Replace implements store.Store. It takes over the writer's connection, so fill runs once, on the
// caller's goroutine.
func (s *Store) Replace(ctx context.Context, overwrite bool, fill func(put store.Visitor) error) error {
	// A commit whose caller gave up may still be in the queue, and must not land on the new
	// contents.
	if err := s.write(ctx, func(*conn) error { return nil }); err != nil {
		return err
	}
	w := s.writer
	if err := w.queue.Lock(ctx); err != nil {
		return err
	}
	defer w.queue.Unlock()
	defer w.trimLog()
	return s.explainUnlessCallers(w.transact(func() error {
		if err := w.conn.deleteAll(overwrite); err != nil {
			return err
		}
		if err := store.Fill(ctx, &filler{conn: w.conn}, fill); err != nil {
			return err
		}
		return s.journals.Clear(ctx) // None may be replayed on the new contents.
	}))
}

// deleteAll empties the tables that Replace fills.
func (c *conn) deleteAll(overwrite bool) error {
	inUse, err := sqlstore.One(c, sqlstore.Scalar[bool], sqlstore.SelectInUse)
	if err != nil {
		return err
	}
	if inUse && !overwrite {
		return store.ErrNotEmpty
	}
	for _, table := range sqlstore.ReplacedTables() {
		if err := c.exec(`DELETE FROM ` + table); err != nil {
			return err
		}
	}
	return nil
}

// filler is a store.Filler.
type filler struct {
	conn *conn
	// lastWorld is the world that HasWorld last found. Rows mostly come a world at a time.
	lastWorld sqlstore.WorldRow
}

func (f *filler) SetKey(key []byte) error { return f.conn.exec(sqlstore.UpsertKey, key) }

func (f *filler) AddShape(s store.Shape) (bool, error) {
	return f.conn.changed(`INSERT INTO shapes (number, text) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		s.Number, s.Text)
}

func (f *filler) AddWorld(w store.WorldRecord) (bool, error) {
	id, err := f.conn.addWorld(w)
	return id != 0, err
}

func (f *filler) HasWorld(name tick.WorldID) (_ bool, err error) {
	if f.lastWorld.ID == 0 || f.lastWorld.Name != name {
		f.lastWorld, err = sqlstore.FindWorld(f.conn, name)
	}
	return f.lastWorld.ID != 0 && err == nil, err
}

func (f *filler) AddRow(name tick.WorldID, r store.Row) (bool, error) {
	if _, err := f.HasWorld(name); err != nil {
		return false, err
	}
	return f.conn.changed(`INSERT INTO blocks (world, home, block, data)
		VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		f.lastWorld.ID, r.Home, r.Block, sqlstore.Blob(r.Data))
}

func (f *filler) AddCharacter(c store.Character) (bool, error) {
	return f.conn.changed(sqlstore.InsertCharacter, sqlstore.CharacterArgs(c)...)
}

func (f *filler) AddLink(l store.AccountLink) (bool, error) {
	return f.conn.changed(sqlstore.InsertLink, l.Account, l.Player)
}

func (f *filler) AddBan(b store.Ban) (bool, error) {
	return f.conn.changed(sqlstore.InsertBan, sqlstore.BanArgs(b)...)
}

func (f *filler) AddPost(p store.Post) (bool, error) { return f.conn.addPost(p) }
