package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Filler is what a store implements so that Fill can write to it. Each Add method adds one thing,
// and returns false if its key is already taken.
type Filler interface {
	SetKey(key []byte) error
	AddShape(Shape) (added bool, err error)
	AddWorld(WorldRecord) (added bool, err error)
	HasWorld(tick.WorldID) (bool, error)
	// AddRow is called only for a world that HasWorld has found.
	AddRow(tick.WorldID, Row) (added bool, err error)
	AddCharacter(Character) (added bool, err error)
	AddLink(AccountLink) (added bool, err error)
	AddBan(Ban) (added bool, err error)
	AddPost(Post) (added bool, err error)
}

// Fill runs the fill function of Replace against a Filler, and makes the checks that are the same
// for every store. The first error is returned even if fill ignores it. Nothing reaches the Filler
// after that error, since its transaction may be gone.
func Fill(ctx context.Context, to Filler, fill func(put Visitor) error) error {
	f := &checkedFiller{ctx: ctx, to: to}
	err := fill(Visitor{
		Key:       f.putKey,
		Shape:     f.putShape,
		World:     f.putWorld,
		Row:       f.putRow,
		Character: f.putCharacter,
		Link:      f.putLink,
		Ban:       f.putBan,
		Post:      f.putPost,
	})
	return cmp.Or(err, f.err, ctx.Err())
}

// checkedFiller checks each thing before it passes it to a Filler, and keeps the first error.
type checkedFiller struct {
	ctx context.Context
	to  Filler
	err error
}

func (f *checkedFiller) putKey(key []byte) error {
	return f.put(label("the key"), func() (bool, error) {
		if len(key) == 0 {
			return true, nil
		}
		return true, f.to.SetKey(key)
	})
}

func (f *checkedFiller) putShape(s Shape) error {
	what := label("shape %d", s.Number)
	return f.putNumbered(what, s.Number, func() (bool, error) { return f.to.AddShape(s) })
}

func (f *checkedFiller) putWorld(w WorldRecord) error {
	what := label("world %s", w.Name)
	return f.putNumbered(what, w.Serial, func() (bool, error) { return f.to.AddWorld(w) })
}

func (f *checkedFiller) putRow(name tick.WorldID, r Row) error {
	return f.put(label("block %d of home %d of %s", r.Block, r.Home, name), func() (bool, error) {
		if ok, err := f.to.HasWorld(name); !ok {
			return false, cmp.Or(err, errNoWorld)
		}
		return f.to.AddRow(name, r)
	})
}

func (f *checkedFiller) putCharacter(c Character) error {
	what := label("character %q", c.Player)
	return f.putNumbered(what, c.Version, func() (bool, error) { return f.to.AddCharacter(c) })
}

func (f *checkedFiller) putLink(l AccountLink) error {
	return f.put(label("a link of %q or %q", l.Account, l.Player), func() (bool, error) {
		if err := l.Check(); err != nil {
			return false, err
		}
		return f.to.AddLink(l)
	})
}

func (f *checkedFiller) putBan(b Ban) error {
	return f.put(label("a ban of %q", b.Player), func() (bool, error) {
		if err := b.Check(); err != nil {
			return false, err
		}
		return f.to.AddBan(b)
	})
}

func (f *checkedFiller) putPost(p Post) error {
	return f.put(label("post %q", p.ID), func() (bool, error) { return f.to.AddPost(p) })
}

// putNumbered is put for a thing whose number, serial or version must be at least 1.
func (f *checkedFiller) putNumbered(what func() string, number int64, add func() (bool, error)) error {
	if number < 1 {
		tooLow := fmt.Errorf("%s is numbered %d; the least is 1", what(), number)
		f.err = cmp.Or(f.err, f.ctx.Err(), tooLow)
	}
	return f.put(what, add)
}

// put calls add, unless the fill has already failed. what names the thing in an error.
func (f *checkedFiller) put(what func() string, add func() (bool, error)) error {
	f.err = cmp.Or(f.err, f.ctx.Err())
	if f.err != nil {
		return f.err
	}
	added, err := add()
	if err != nil {
		f.err = fmt.Errorf("%s: %w", what(), err)
	} else if !added {
		f.err = fmt.Errorf("%s is given twice", what())
	}
	return f.err
}

var errNoWorld = errors.New("its world must be given first")

// label returns a function that formats a name, so that only a failure pays for the formatting.
func label(format string, args ...any) func() string {
	return func() string { return fmt.Sprintf(format, args...) }
}
