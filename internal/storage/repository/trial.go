package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// maxFailuresNamed is enough to show the pattern in a migration that fails on much.
const maxFailuresNamed = 10

// convertAll reads everything that is stored into today's types, and throws it away. So it runs every migration on
// every value that the migration is for.
func (a *Repository) convertAll(ctx context.Context) error {
	var named []error
	count := 0
	note := func(err error, what string, name any) error {
		if err == nil {
			return nil
		}
		count++
		if count <= maxFailuresNamed {
			named = append(named, fmt.Errorf("%s %q: %w", what, name, err))
		}
		return nil
	}
	codec := a.codec.Load()
	err := a.store.Scan(ctx, store.Visitor{
		Row: func(name tick.WorldID, row store.Row) error {
			_, err := codec.DecodeEntities(row.Data)
			return note(err, "world", name)
		},
		Character: func(c store.Character) error {
			_, err := codec.DecodeCharacter(c.Data)
			return note(err, "the character of", c.Player)
		},
		Post: func(p store.Post) error {
			_, err := codec.DecodePost(p.Data)
			return note(err, "post", p.ID)
		},
	})
	if err != nil || count == 0 {
		return err
	}
	return fmt.Errorf("%d of the saved rows, characters and posts would fail to load, among them:\n%w", count, errors.Join(named...))
}
