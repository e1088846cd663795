package postgres

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// A filler sends its batch once it has this many statements, or this many bytes of data.
const (
	maxFillStatements = 500
	maxFillBytes      = 4 << 20
)

// Replace implements store.Store. It takes over the writer's connection, so fill runs once, on the
// caller's goroutine.
func (s *Store) Replace(ctx context.Context, overwrite bool, fill func(put store.Visitor) error) error {
	// A commit whose caller gave up may still be in the queue, and must not land on the new
	// contents.
	if err := s.write(ctx, func(batch *pgx.Batch) { batch.Queue(`SELECT`) }); err != nil {
		return err
	}
	w := s.writer
	if err := w.queue.Lock(ctx); err != nil {
		return err
	}
	defer w.queue.Unlock()
	if err := w.ensureConnected(ctx); err != nil {
		return s.explain(err)
	}
	committed := false
	defer func() {
		if !committed {
			w.disconnect() // This rolls back, whatever state the connection is in.
		}
	}()
	f := &filler{ctx: ctx, conn: w.conn}
	inUse, err := f.begin()
	if err != nil {
		return s.explain(err)
	}
	if inUse && !overwrite {
		return store.ErrNotEmpty
	}
	for _, table := range append(sqlstore.ReplacedTables(), "journals", "claims", "mail", "nodes", "cluster") {
		f.batch.Queue(`DELETE FROM ` + table) // TRUNCATE would make readers wait.
	}
	if err := store.Fill(ctx, f, fill); err != nil {
		return cmp.Or(s.explain(f.err), err)
	}
	if f.flush() == nil {
		_, f.err = w.conn.Exec(ctx, `COMMIT`)
	}
	committed = f.err == nil
	return s.explain(f.err)
}

// filler is a store.Filler that sends its statements in batches, to save round trips. So it reports
// each thing as added, and fails later if one was given twice.
type filler struct {
	ctx   context.Context
	conn  *pgx.Conn
	batch pgx.Batch
	size  int // This counts the bytes of data in the batch.
	// lastWorld is a world that is known to be stored. Rows mostly come a world at a time.
	lastWorld *tick.WorldID
	err       error
}

// begin starts the transaction, and reports whether the store holds any data.
func (f *filler) begin() (inUse bool, err error) {
	if _, err := f.conn.Exec(f.ctx, `BEGIN`); err != nil {
		return false, err
	}
	err = f.conn.QueryRow(f.ctx, sqlstore.SelectInUse).Scan(&inUse)
	return inUse, err
}

func (f *filler) flush() error {
	if f.err == nil && f.batch.Len() > 0 {
		f.err = f.conn.SendBatch(f.ctx, &f.batch).Close()
	}
	f.batch = pgx.Batch{}
	f.size = 0
	return f.err
}

// add queues an insert, and sends the batch if it is full. what names the thing in an error.
func (f *filler) add(what string, size int, insert string, args ...any) (bool, error) {
	f.batch.Queue(insert, byteaArgs(args)...).Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() == 0 {
			return fmt.Errorf("%s is given twice", what)
		}
		return nil
	})
	f.size += size
	if f.size < maxFillBytes && f.batch.Len() < maxFillStatements {
		return true, nil
	}
	return true, f.flush()
}

func (f *filler) SetKey(key []byte) error {
	f.batch.Queue(sqlstore.UpsertKey, key)
	return nil
}

func (f *filler) AddShape(s store.Shape) (bool, error) {
	f.batch.Queue(`UPDATE last_shape SET number = $1 WHERE number < $1`, s.Number)
	return f.add(fmt.Sprint("shape ", s.Number), len(s.Text),
		`INSERT INTO shapes SELECT $1, $2
		WHERE NOT EXISTS (SELECT FROM shapes WHERE text = $2) ON CONFLICT DO NOTHING`,
		s.Number, s.Text)
}

func (f *filler) AddWorld(w store.WorldRecord) (bool, error) {
	f.lastWorld = &w.Name
	return f.add("world "+w.Name.String(), len(w.Header), sqlstore.InsertWorld, sqlstore.WorldArgs(w)...)
}

func (f *filler) HasWorld(name tick.WorldID) (has bool, err error) {
	if f.lastWorld != nil && *f.lastWorld == name {
		return true, nil
	}
	f.batch.Queue(`SELECT EXISTS (SELECT FROM worlds WHERE kind = $1 AND key = $2)`,
		[]byte(name.Kind), []byte(name.Key)).QueryRow(into(&has))
	err = f.flush()
	if has {
		f.lastWorld = &name
	}
	return has && err == nil, err
}

func (f *filler) AddRow(name tick.WorldID, r store.Row) (bool, error) {
	return f.add(fmt.Sprintf("block %d of home %d of %s", r.Block, r.Home, name), len(r.Data),
		`INSERT INTO blocks SELECT id, $3, $4, $5 FROM worlds WHERE kind = $1 AND key = $2 ON CONFLICT DO NOTHING`,
		name.Kind, name.Key, r.Home, r.Block, sqlstore.Blob(r.Data))
}

func (f *filler) AddCharacter(c store.Character) (bool, error) {
	what := fmt.Sprintf("character %q", c.Player)
	return f.add(what, len(c.Data), sqlstore.InsertCharacter, sqlstore.CharacterArgs(c)...)
}

func (f *filler) AddLink(l store.AccountLink) (bool, error) {
	what := fmt.Sprintf("a link of %q or %q", l.Account, l.Player)
	return f.add(what, 0, sqlstore.InsertLink, l.Account, l.Player)
}

func (f *filler) AddBan(b store.Ban) (bool, error) {
	what := fmt.Sprintf("a ban of %q", b.Player)
	return f.add(what, len(b.Reason), sqlstore.InsertBan, sqlstore.BanArgs(b)...)
}

func (f *filler) AddPost(p store.Post) (bool, error) {
	what := fmt.Sprintf("post %q", p.ID)
	return f.add(what, len(p.Data), sqlstore.InsertPost, sqlstore.PostArgs(p)...)
}
