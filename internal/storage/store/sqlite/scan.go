package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/storage/store"
)

// Scan implements store.Store. It has a connection of its own, so that it keeps no reader from the game.
func (s *Store) Scan(ctx context.Context, visit store.Visitor) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	c, err := connect(s.path, reading)
	if err != nil {
		return s.explain(err)
	}
	defer c.close()
	sc := &scan{conn: c, ended: func() error { return s.ended(ctx) }}
	return s.explainOwn(c.transact("BEGIN", func() error { return sc.run(visit) }))
}

// scan does nothing more once it has an error.
type scan struct {
	conn  *conn
	ended func() error
	err   error
}

func (sc *scan) run(visit store.Visitor) error {
	if visit.Total != nil {
		walk(sc, scalar[int64], func(count int64) error { visit.Total(count); return nil },
			`SELECT (SELECT count(*) FROM worlds) + (SELECT count(*) FROM blocks)
				+ (SELECT count(*) FROM characters) + (SELECT count(*) FROM links) + (SELECT count(*) FROM bans)
				+ (SELECT count(*) FROM posts)`)
	}
	walk(sc, scalar[[]byte], visit.Key, selectKey)
	walk(sc, shapeFields, visit.Shape, selectShapes)
	if visit.World != nil || visit.Row != nil {
		walk(sc, worldFields, func(w storedWorld) error { return sc.world(w, visit) }, selectWorlds+`ORDER BY kind, key`)
	}
	walk(sc, characterFields, visit.Character, selectCharacters+`ORDER BY player`)
	walk(sc, linkFields, visit.Link, selectLinks)
	walk(sc, banFields, visit.Ban, selectBans+`ORDER BY player`)
	walk(sc, postFields, visit.Post, selectPosts+`ORDER BY seq`)
	return sc.err
}

func (sc *scan) world(w storedWorld, visit store.Visitor) error {
	if visit.World != nil {
		sc.err = visit.World(w.WorldRecord)
	}
	if visit.Row != nil {
		walk(sc, rowFields, func(row store.Row) error { return visit.Row(w.Name, row) },
			selectRows+`WHERE world = $1 ORDER BY home, block`, w.id)
	}
	return sc.err
}

func walk[T any](sc *scan, fields func(*T) []any, visit func(T) error, query string, args ...any) {
	if sc.err != nil || visit == nil {
		return
	}
	sc.err = each(sc.conn, fields, func(value T) error {
		if err := sc.ended(); err != nil {
			return err
		}
		return visit(value)
	}, query, args...)
}
