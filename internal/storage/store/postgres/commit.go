package postgres

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// The errors that the stored functions raise, and their details.
const (
	worldConflict     = "OR001" // the stored serial
	characterConflict = "OR002" // the character's index
	expelled          = "OR003"
	unclaimed         = "OR004"
)

const commitChange = `SELECT commit_change($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)`

// Commit implements store.Store.
func (s *Store) Commit(ctx context.Context, change store.Change) error {
	args, node := argumentsOf(change), s.node.Load()
	err := s.write(ctx, func(batch *pgx.Batch) {
		if s.mode == Together {
			batch.Queue(`SELECT fence($1, $2, $3)`, node, args[0], args[1])
		}
		batch.Queue(commitChange, args...)
	})
	if refused := refusal(err); refused != nil {
		switch detail, _ := strconv.ParseInt(refused.Detail, 10, 64); refused.Code {
		case expelled:
			return store.ErrEvicted
		case unclaimed:
			return fmt.Errorf("world %s is not this node's: %w", change.World.Name, store.ErrConflict)
		case worldConflict:
			return change.World.Conflict(detail)
		case characterConflict:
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

func argumentsOf(change store.Change) []any {
	args := make([]any, 8, 22)
	if w := change.World; w != nil {
		args = append(args[:0], []byte(w.Name.Kind), []byte(w.Name.Key), w.Serial, sqlstore.Blob(w.Header), w.Delete,
			column(w.Rows, func(r store.Row) int64 { return r.Home }),
			column(w.Rows, func(r store.Row) int64 { return r.Block }),
			column(w.Rows, func(r store.Row) []byte { return r.Data }))
	}
	return append(args,
		names(change.Characters, func(c store.Character) string { return c.Player }),
		column(change.Characters, func(c store.Character) int64 { return c.Version }),
		names(change.Characters, func(c store.Character) string { return c.Holder.Kind }),
		names(change.Characters, func(c store.Character) string { return c.Holder.Key }),
		column(change.Characters, func(c store.Character) []byte { return sqlstore.Blob(c.Data) }),
		names(change.Erase, itself),
		names(change.Posts, func(p store.Post) string { return p.ID }),
		names(change.Posts, func(p store.Post) string { return p.From.Kind }),
		names(change.Posts, func(p store.Post) string { return p.From.Key }),
		names(change.Posts, func(p store.Post) string { return p.To.Player }),
		names(change.Posts, func(p store.Post) string { return p.To.Canonical().World.Kind }),
		names(change.Posts, func(p store.Post) string { return p.To.Canonical().World.Key }),
		column(change.Posts, func(p store.Post) []byte { return sqlstore.Blob(p.Data) }),
		names(change.Taken, itself))
}

// column is an array of one field of each thing, or NULL if there are none.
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

func names[T any](things []T, field func(T) string) [][]byte {
	return column(things, func(thing T) []byte { return []byte(field(thing)) })
}

func itself(name string) string { return name }
