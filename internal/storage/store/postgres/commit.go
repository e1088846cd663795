package postgres

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// commitChange calls the stored function that applies a store.Change in one round trip.
const commitChange = `SELECT commit_change($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11,
	$12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24)`

// Commit implements store.Store.
func (s *Store) Commit(ctx context.Context, change store.Change) error {
	args := commitArgs(change)
	node := s.node.Load()
	err := s.write(ctx, func(batch *pgx.Batch) {
		if s.mode == Together {
			// The fence fails the transaction if this node is evicted, or has not claimed the
			// world.
			kind, key := args[0], args[1]
			batch.Queue(`SELECT fence($1, $2, $3)`, node, kind, key)
		}
		if w := change.World; w != nil && w.Delete {
			batch.Queue(dropEntries, args[0], args[1], int64(math.MaxInt64))
		}
		batch.Queue(commitChange, args...)
	})
	if refused := serverRefusal(err); refused != nil {
		detail, _ := strconv.ParseInt(refused.Detail, 10, 64)
		switch refused.Code {
		case codeEvicted:
			return store.ErrEvicted
		case codeUnclaimed:
			return fmt.Errorf("world %s is not this node's: %w", change.World.Name, store.ErrConflict)
		case codeWorldConflict:
			return change.World.Conflict(detail)
		case codeCharacterConflict:
			return change.Characters[detail].Conflict()
		}
	}
	return err
}

const redirectPost = `WITH deleted AS (DELETE FROM posts WHERE id = $1 RETURNING id)
	INSERT INTO posts (id, from_kind, from_key, to_player, to_kind, to_key, data)
	SELECT $2, $3, $4, $5, $6, $7, $8 FROM deleted ON CONFLICT DO NOTHING`

// Redirect implements store.Store.
func (s *Store) Redirect(ctx context.Context, id string, with store.Post) error {
	return database{s}.Write(ctx, redirectPost, append([]any{id}, sqlstore.PostArgs(with)...)...)
}

// commitArgs returns the 24 arguments of commitChange. The first 8 describe the world, and are NULL
// if the change has none.
func commitArgs(change store.Change) []any {
	args := make([]any, 8, 24)
	if w := change.World; w != nil {
		args = append(args[:0], []byte(w.Name.Kind), []byte(w.Name.Key), w.Serial, sqlstore.Blob(w.Header), w.Delete,
			column(w.Rows, func(r store.Row) int64 { return r.Home }),
			column(w.Rows, func(r store.Row) int64 { return r.Block }),
			column(w.Rows, func(r store.Row) []byte { return r.Data }))
	}
	return append(args,
		byteaColumn(change.Characters, func(c store.Character) string { return c.Player }),
		column(change.Characters, func(c store.Character) int64 { return c.Version }),
		byteaColumn(change.Characters, func(c store.Character) string { return c.Holder.Kind }),
		byteaColumn(change.Characters, func(c store.Character) string { return c.Holder.Key }),
		column(change.Characters, func(c store.Character) []byte { return sqlstore.Blob(c.Data) }),
		column(change.Characters, func(c store.Character) int64 { return int64(c.KeptPieces) }),
		column(change.Characters, func(c store.Character) []byte { return sqlstore.Blob(c.Piece) }),
		byteaColumn(change.Erase, identity),
		byteaColumn(change.Posts, func(p store.Post) string { return p.ID }),
		byteaColumn(change.Posts, func(p store.Post) string { return p.From.Kind }),
		byteaColumn(change.Posts, func(p store.Post) string { return p.From.Key }),
		byteaColumn(change.Posts, func(p store.Post) string { return p.To.Player }),
		byteaColumn(change.Posts, func(p store.Post) string { return p.To.Canonical().World.Kind }),
		byteaColumn(change.Posts, func(p store.Post) string { return p.To.Canonical().World.Key }),
		column(change.Posts, func(p store.Post) []byte { return sqlstore.Blob(p.Data) }),
		byteaColumn(change.Taken, identity))
}

// column returns one field of each thing, to be sent as an array. If there are no things it returns
// nil, which is sent as NULL.
func column[T, F any](things []T, field func(T) F) []F {
	if len(things) == 0 {
		return nil
	}
	fields := make([]F, len(things))
	for i, thing := range things {
		fields[i] = field(thing)
	}
	return fields
}

// byteaColumn is column for a string field, which is sent as bytea.
func byteaColumn[T any](things []T, field func(T) string) [][]byte {
	return column(things, func(thing T) []byte { return []byte(field(thing)) })
}

func identity(name string) string { return name }
