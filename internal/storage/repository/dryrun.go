package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// maxFailuresNamed limits the error's length. It is enough to show the pattern when a migration
// fails on many values.
const maxFailuresNamed = 10

// convertAll decodes everything that is stored into the current types, and discards the results.
// That runs every migration on every value and character that it applies to, and finds damage.
func (r *Repository) convertAll(ctx context.Context) error {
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
	coder := r.codec.Load()
	err := r.store.Scan(ctx, store.Visitor{
		World: func(w store.WorldRecord) error {
			_, err := codec.DecodeHeader(w.Header)
			return note(err, "world", w.Name)
		},
		Row: func(name tick.WorldID, row store.Row) error {
			_, err := coder.DecodeEntities(row.Data)
			return note(err, "world", name)
		},
		Character: func(c store.Character) error {
			_, err := coder.DecodeCharacter(c.Data)
			return note(err, "the character of", c.Player)
		},
		Post: func(p store.Post) error {
			_, err := coder.DecodePost(p.Data)
			return note(err, "post", p.ID)
		},
	})
	if err != nil || count == 0 {
		return err
	}
	return fmt.Errorf("%d of the saved rows, characters and posts would fail to load, among them:\n%w",
		count, errors.Join(named...))
}
