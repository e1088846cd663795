package sqlite

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Each query's start, followed by where its columns go.

type storedWorld struct {
	id int64 // 0 if there is none
	store.WorldRecord
}

const selectWorlds = `SELECT id, kind, key, serial, header FROM worlds `

func worldFields(w *storedWorld) []any {
	return []any{&w.id, &w.Name.Kind, &w.Name.Key, &w.Serial, &w.Header}
}

const selectRows = `SELECT home, block, data FROM blocks `

func rowFields(r *store.Row) []any { return []any{&r.Home, &r.Block, &r.Data} }

const selectCharacters = `SELECT player, version, holder_kind, holder_key, data FROM characters `

func characterFields(c *store.Character) []any {
	return []any{&c.Player, &c.Version, &c.Holder.Kind, &c.Holder.Key, &c.Data}
}

const selectLinks = `SELECT account, player FROM links ORDER BY account`

func linkFields(l *store.AccountLink) []any { return []any{&l.Account, &l.Player} }

const selectPosts = `SELECT seq, id, from_kind, from_key, to_player, to_kind, to_key, data FROM posts `

func postFields(p *store.Post) []any {
	return []any{&p.Seq, &p.ID, &p.From.Kind, &p.From.Key, &p.To.Player, &p.To.World.Kind, &p.To.World.Key, &p.Data}
}

const selectShapes = `SELECT number, text FROM shapes ORDER BY number`

func shapeFields(s *store.Shape) []any { return []any{&s.Number, &s.Text} }

const selectKey = `SELECT secret FROM signing_key`

func nameFields(n *tick.WorldID) []any { return []any{&n.Kind, &n.Key} }
