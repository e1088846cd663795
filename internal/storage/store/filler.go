package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Filler is a store's side of Replace. Each method adds one thing, or reports that its name is taken.
type Filler interface {
	SetKey(key []byte) error
	AddShape(Shape) (added bool, err error)
	AddWorld(WorldRecord) (added bool, err error)
	HasWorld(tick.WorldID) (bool, error)
	AddRow(tick.WorldID, Row) (added bool, err error) // only for a world that it has
	AddCharacter(Character) (added bool, err error)
	AddLink(AccountLink) (added bool, err error)
	AddBan(Ban) (added bool, err error)
	AddPost(Post) (added bool, err error)
}

// Fill runs Replace's fill, and refuses for every store alike what none may hold. The first error stands even if fill
// ignores it, and nothing more reaches the store: its transaction may be gone.
func Fill(ctx context.Context, to Filler, fill func(put Visitor) error) error {
	var failed error
	add := func(what func() string, count int64, f func() (bool, error)) error {
		failed = cmp.Or(failed, ctx.Err())
		if failed != nil {
			return failed
		}
		if count < 1 {
			failed = fmt.Errorf("%s is numbered %d; the least is 1", what(), count)
		} else if added, err := f(); err != nil {
			failed = fmt.Errorf("%s: %w", what(), err)
		} else if !added {
			failed = fmt.Errorf("%s is given twice", what())
		}
		return failed
	}
	err := fill(Visitor{
		Key: func(key []byte) error {
			return add(named("the key"), 1, func() (bool, error) {
				if len(key) == 0 {
					return true, nil
				}
				return true, to.SetKey(key)
			})
		},
		Shape: func(s Shape) error {
			return add(named("shape %d", s.Number), s.Number, func() (bool, error) { return to.AddShape(s) })
		},
		World: func(w WorldRecord) error {
			return add(named("world %s", w.Name), w.Serial, func() (bool, error) { return to.AddWorld(w) })
		},
		Row: func(name tick.WorldID, r Row) error {
			return add(named("block %d of home %d of %s", r.Block, r.Home, name), 1, func() (bool, error) {
				if ok, err := to.HasWorld(name); !ok {
					return false, cmp.Or(err, errNoWorld)
				}
				return to.AddRow(name, r)
			})
		},
		Character: func(c Character) error {
			return add(named("character %q", c.Player), c.Version, func() (bool, error) { return to.AddCharacter(c) })
		},
		Link: func(l AccountLink) error {
			return add(named("a link of %q or %q", l.Account, l.Player), 1, func() (bool, error) {
				if err := l.Check(); err != nil {
					return false, err
				}
				return to.AddLink(l)
			})
		},
		Ban: func(b Ban) error {
			return add(named("a ban of %q", b.Player), 1, func() (bool, error) {
				if err := b.Check(); err != nil {
					return false, err
				}
				return to.AddBan(b)
			})
		},
		Post: func(p Post) error {
			return add(named("post %q", p.ID), 1, func() (bool, error) { return to.AddPost(p) })
		},
	})
	return cmp.Or(err, failed, ctx.Err())
}

var errNoWorld = errors.New("its world must be given first")

// named puts off formatting until there is an error.
func named(format string, args ...any) func() string {
	return func() string { return fmt.Sprintf(format, args...) }
}
