package simulation_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var errDatabase = errors.New("the database's connection broke")

// database is one server's way to the database, with its faults. What a running server never calls goes straight through.
type database struct {
	store.Member
	server  *server
	node    store.NodeID // as which it last enrolled
	saves   store.Store  // It is fenced, unless the server is alone.
	commits int          // begun, so that one that was given up is never applied after a later one

	failing, forgetful, slow, stalled spell
	// trap is sprung once, as a call that writes is on its way there or back.
	trap func()
}

// spell is a time of trouble.
type spell struct {
	until time.Time
	share float64 // of the calls
	only  string  // the one method that is struck, if not all are
}

func (s *story) newSpell() spell {
	return spell{time.Now().Add(s.trouble()), pick(0.3, 1), pick("", "", "Commit", "Commit", "WriteJournals")}
}

func (s spell) strikes(method string) bool {
	return time.Now().Before(s.until) && (s.only == "" || s.only == method) && rand.Float64() < s.share
}

func newDatabase(s *server) *database {
	d := &database{Member: s.database.Connect(), server: s}
	d.saves = d.Member
	if len(s.sites) == 1 {
		d.saves = s.database.Store()
	}
	return d
}

// do makes a call, which takes time each way. One that the caller has given up may still arrive.
func (d *database) do(ctx context.Context, method string, writes bool, apply func(ctx context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.travel(ctx, method, writes); err != nil {
		if commits := d.commits; method == "Commit" && rand.N(2) == 0 {
			time.AfterFunc(upTo(time.Second), func() {
				if commits == d.commits && apply(context.WithoutCancel(ctx)) == nil {
					d.server.count("save applied after it was given up")
				}
			})
		}
		return err
	}
	if d.failing.strikes(method) {
		return d.broken("failed", method)
	}
	outcome := apply(ctx)
	if errors.Is(outcome, store.ErrEvicted) && method == "Commit" {
		d.server.count("fenced save")
	}
	if err := d.travel(ctx, method, writes); err != nil {
		return err
	}
	if d.forgetful.strikes(method) {
		return d.broken("unanswered", method)
	}
	return outcome
}

func (d *database) broken(how, method string) error {
	d.server.count(how + " " + method)
	return errDatabase
}

func (d *database) travel(ctx context.Context, method string, writes bool) error {
	if trap := d.trap; trap != nil && writes && !d.server.calm && rand.N(3) == 0 {
		d.trap = nil
		trap()
	}
	delay := upTo(3 * time.Millisecond)
	if d.slow.strikes(method) {
		d.server.count("slow " + method)
		delay = upTo(1500 * time.Millisecond)
	}
	if d.stalled.strikes(method) {
		d.server.count("stalled " + method)
		delay += time.Until(d.stalled.until)
	}
	return sleep(ctx, delay)
}

// ask is do for a call that returns something.
func ask[T any](ctx context.Context, d *database, method string, apply func(context.Context) (T, error)) (result T, err error) {
	err = d.do(ctx, method, false, func(ctx context.Context) (err error) {
		result, err = apply(ctx)
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

func (d *database) Commit(ctx context.Context, change store.Change) error {
	d.commits++
	return d.do(ctx, "Commit", true, func(ctx context.Context) error {
		err := d.saves.Commit(ctx, change)
		if w := change.World; w != nil {
			d.server.note("%s commits %s #%d, %d characters, %d posts, %d taken: %v", d.server.address, w.Name, w.Serial, len(change.Characters), len(change.Posts), len(change.Taken), err)
		}
		d.server.checkItems()
		return err
	})
}

func (d *database) Redirect(ctx context.Context, id string, with store.Post) error {
	return d.do(ctx, "Redirect", true, func(ctx context.Context) error {
		err := d.Member.Redirect(ctx, id, with)
		d.server.note("%s redirects %s to %v: %v", d.server.address, id, with.To, err)
		d.server.checkItems()
		return err
	})
}

func (d *database) World(ctx context.Context, name tick.WorldID) (world store.WorldRecord, rows []store.Row, err error) {
	world, err = ask(ctx, d, "World", func(ctx context.Context) (world store.WorldRecord, err error) {
		world, rows, err = d.Member.World(ctx, name)
		return world, err
	})
	return world, rows, err
}

func (d *database) Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]store.Row, error) {
	return ask(ctx, d, "Rows", func(ctx context.Context) ([]store.Row, error) { return d.Member.Rows(ctx, name, homes) })
}

func (d *database) Character(ctx context.Context, player string) (store.Character, error) {
	return ask(ctx, d, "Character", func(ctx context.Context) (store.Character, error) { return d.Member.Character(ctx, player) })
}

func (d *database) Held(ctx context.Context, name tick.WorldID) ([]store.Character, error) {
	return ask(ctx, d, "Held", func(ctx context.Context) ([]store.Character, error) { return d.Member.Held(ctx, name) })
}

func (d *database) Posts(ctx context.Context, to tick.Address, after int64, limit int) ([]store.Post, error) {
	return ask(ctx, d, "Posts", func(ctx context.Context) ([]store.Post, error) { return d.Member.Posts(ctx, to, after, limit) })
}

func (d *database) CountPosts(ctx context.Context, to tick.Address) (int, error) {
	return ask(ctx, d, "CountPosts", func(ctx context.Context) (int, error) { return d.Member.CountPosts(ctx, to) })
}

func (d *database) Linked(ctx context.Context, account string) (string, error) {
	return ask(ctx, d, "Linked", func(ctx context.Context) (string, error) { return d.Member.Linked(ctx, account) })
}

func (d *database) LinkedTo(ctx context.Context, player string) (string, error) {
	return ask(ctx, d, "LinkedTo", func(ctx context.Context) (string, error) { return d.Member.LinkedTo(ctx, player) })
}

func (d *database) Addressees(ctx context.Context) ([]tick.WorldID, error) {
	return ask(ctx, d, "Addressees", d.Member.Addressees)
}

func (d *database) Banned(ctx context.Context, player string) (store.Ban, error) {
	return ask(ctx, d, "Banned", func(ctx context.Context) (store.Ban, error) { return d.Member.Banned(ctx, player) })
}
