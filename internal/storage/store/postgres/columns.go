package postgres

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// name reads a bytea into a string.
type name string

func (n *name) ScanBytes(data []byte) error {
	*n = name(data)
	return nil
}

func text(s *string) *name { return (*name)(s) }

func scalar[T any](value *T) []any { return []any{value} }

func textField(s *string) []any { return []any{text(s)} }

// Each query's start, followed by where its columns go.

type storedWorld struct {
	id int64
	store.WorldRecord
}

const selectWorlds = `SELECT id, kind, key, serial, header FROM worlds `

func worldFields(w *storedWorld) []any {
	return []any{&w.id, text(&w.Name.Kind), text(&w.Name.Key), &w.Serial, &w.Header}
}

const selectRows = `SELECT home, block, data FROM blocks `

func rowFields(r *store.Row) []any { return []any{&r.Home, &r.Block, &r.Data} }

const selectCharacters = `SELECT player, version, holder_kind, holder_key, data FROM characters `

func characterFields(c *store.Character) []any {
	return []any{text(&c.Player), &c.Version, text(&c.Holder.Kind), text(&c.Holder.Key), &c.Data}
}

const selectLinks = `SELECT account, player FROM links ORDER BY account`

func linkFields(l *store.AccountLink) []any { return []any{text(&l.Account), text(&l.Player)} }

const selectPosts = `SELECT seq, id, from_kind, from_key, to_player, to_kind, to_key, data FROM posts `

func postFields(p *store.Post) []any {
	return []any{&p.Seq, text(&p.ID), text(&p.From.Kind), text(&p.From.Key), text(&p.To.Player), text(&p.To.World.Kind), text(&p.To.World.Key), &p.Data}
}

const selectShapes = `SELECT number, text FROM shapes ORDER BY number`

func shapeFields(s *store.Shape) []any { return []any{&s.Number, text(&s.Text)} }

const selectKey = `SELECT secret FROM signing_key`

func nameFields(n *tick.WorldID) []any { return []any{text(&n.Kind), text(&n.Key)} }
