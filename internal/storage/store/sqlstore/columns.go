package sqlstore

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Each constant in this file starts a query on one table. The function after it is its Columns.

// WorldRow is a row of the table worlds.
type WorldRow struct {
	ID int64 // The table blocks refers to the world by this number, which is never 0.
	store.WorldRecord
}

const selectWorlds = `SELECT id, kind, key, serial, header FROM worlds `

func worldColumns(w *WorldRow) []any {
	return []any{&w.ID, &w.Name.Kind, &w.Name.Key, &w.Serial, &w.Header}
}

// SelectRows starts a query for the rows of a world.
const SelectRows = `SELECT home, block, data FROM blocks `

// RowColumns is the Columns of SelectRows.
func RowColumns(r *store.Row) []any { return []any{&r.Home, &r.Block, &r.Data} }

func (s Shared) selectCharacters() string {
	return `SELECT player, version, holder_kind, holder_key, ` + s.CharacterData + ` FROM characters `
}

func characterColumns(c *store.Character) []any {
	return []any{&c.Player, &c.Version, &c.Holder.Kind, &c.Holder.Key, &c.Data}
}

const selectLinks = `SELECT account, player FROM links `

func linkColumns(l *store.AccountLink) []any { return []any{&l.Account, &l.Player} }

const selectBans = `SELECT player, reason, since, until FROM bans `

func banColumns(b *store.Ban) []any { return []any{&b.Player, &b.Reason, &b.Since, &b.Until} }

const selectPosts = `SELECT seq, id, from_kind, from_key, to_player, to_kind, to_key, data FROM posts `

func postColumns(p *store.Post) []any {
	return []any{
		&p.Seq, &p.ID, &p.From.Kind, &p.From.Key,
		&p.To.Player, &p.To.World.Kind, &p.To.World.Key, &p.Data,
	}
}

const selectShapes = `SELECT number, text FROM shapes ORDER BY number`

func shapeColumns(s *store.Shape) []any { return []any{&s.Number, &s.Text} }

const selectKey = `SELECT secret FROM signing_key`

// WorldIDColumns is the Columns of any query that returns a kind and a key.
func WorldIDColumns(id *tick.WorldID) []any { return []any{&id.Kind, &id.Key} }
