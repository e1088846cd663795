package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
)

// Scan implements store.Store. It has a connection of its own, so that it keeps no reader from the game.
func (s *Store) Scan(ctx context.Context, visit store.Visitor) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer hangUp(conn)
	if _, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = on`); err != nil {
		return s.explain(err)
	}
	sc := &scan{store: s, conn: conn}
	sc.ctx, sc.stop = context.WithCancel(ctx)
	defer sc.stop()
	sc.run(visit)
	return sc.err
}

// scan does nothing more once it has an error.
type scan struct {
	store *Store
	conn  *pgx.Conn
	ctx   context.Context
	stop  context.CancelFunc // spares a query the rest of its rows
	err   error
}

func (sc *scan) run(visit store.Visitor) {
	if visit.Total != nil {
		walk(sc, scalar[int64], func(count int64) error { visit.Total(count); return nil },
			`SELECT (SELECT count(*) FROM worlds) + (SELECT count(*) FROM blocks)
				+ (SELECT count(*) FROM characters) + (SELECT count(*) FROM links) + (SELECT count(*) FROM bans) + (SELECT count(*) FROM posts)`)
	}
	walk(sc, scalar[[]byte], visit.Key, selectKey)
	walk(sc, shapeFields, visit.Shape, selectShapes)
	if visit.World != nil || visit.Row != nil {
		sc.worlds(visit)
	}
	walk(sc, characterFields, visit.Character, selectCharacters+`ORDER BY player`)
	walk(sc, linkFields, visit.Link, selectLinks)
	walk(sc, banFields, visit.Ban, selectBans+`ORDER BY player`)
	walk(sc, postFields, visit.Post, selectPosts+`ORDER BY seq`)
}

// worlds goes a page at a time, since a connection cannot ask for a world's rows in the middle of another answer.
func (sc *scan) worlds(visit store.Visitor) {
	if sc.err == nil {
		_, err := sc.conn.Exec(sc.ctx, `DECLARE pages CURSOR FOR `+selectWorlds+`ORDER BY kind, key`)
		sc.err = sc.store.explain(err)
	}
	for more := true; more; {
		var page []storedWorld
		walk(sc, worldFields, func(w storedWorld) error { page = append(page, w); return nil }, `FETCH 256 FROM pages`)
		for _, w := range page {
			if sc.err == nil && visit.World != nil {
				sc.err = visit.World(w.WorldRecord)
			}
			if visit.Row != nil {
				walk(sc, rowFields, func(row store.Row) error { return visit.Row(w.Name, row) }, selectRows+`WHERE world = $1 ORDER BY home, block`, w.id)
			}
		}
		more = len(page) > 0
	}
}

func walk[T any](sc *scan, fields func(*T) []any, visit func(T) error, query string, args ...any) {
	if sc.err != nil || visit == nil {
		return
	}
	err := each(sc.ctx, sc.conn, fields, func(value T) error {
		sc.err = sc.store.ended(sc.ctx)
		if sc.err == nil {
			sc.err = visit(value)
		}
		if sc.err != nil {
			sc.stop()
		}
		return sc.err
	}, query, args...)
	sc.err = cmp.Or(sc.err, sc.store.explain(err))
}
