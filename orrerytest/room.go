package orrerytest

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/sim"
)

// room is one run of a world.
type room struct {
	game   *Game
	place  *players.World
	next   *room                  // opens when this one has ended
	saves  *repository.WorldSaves // nil in an Unsaved world
	ids    *repository.IDs
	world  *world.World // nil until it has opened
	stream *replicate.Stream
	clock  clock
	seats  []tick.Seat // that may have posts
	ended  bool
}

func roomOf(w *players.World) *room { return w.Room.(*room) }

func addressOf(id sim.WorldID) tick.WorldID { return tick.WorldID{Kind: id.Kind, Key: id.Key} }

func (r *room) id() sim.WorldID { return sim.WorldID{Kind: r.place.ID.Kind, Key: r.place.ID.Key} }

func (r *room) open() {
	g, kind := r.game, r.place.Kind
	g.runs++
	config := world.Config{Kind: kind, Key: r.place.ID.Key, Seed: g.options.Seed + g.runs, Instance: g.runs, Listened: func(reflect.Type) bool { return true }}
	if r.place.Kept {
		g.first, config.Seed = r, g.options.Seed
	}
	var held map[string]*tick.Character
	if !kind.Unsaved {
		var err error
		r.saves, config.Snapshot, err = g.archive.Load(context.Background(), kind, config.Key)
		g.must(err)
		held, err = r.saves.Held(context.Background())
		g.must(err)
	}
	if config.Snapshot == nil && len(held) == 0 && g.directory.Over(r.place) {
		returned, err := g.archive.ReturnAll(context.Background(), r.place.ID)
		g.must(err)
		r.end()
		for _, post := range returned {
			g.route(post)
		}
		return
	}
	ids, err := g.archive.ReserveIDs(context.Background(), r.place.ID, config.Snapshot)
	g.must(err)
	r.ids, config.FirstID = ids, ids.First
	r.world, r.clock = world.New(g.rules, config), clock{began: g.now(), rate: kind.TickRate}
	r.stream = replicate.NewStream(&g.rules.Manifest, g.codec, kind.Side(), r.place.Client)
	r.fetchPosts(0)
	g.directory.Opened(r.place, held)
}

// runUntil runs the ticks that are due before a time.
func (r *room) runUntil(end time.Time) {
	r.game.t.Helper()
	for r.world != nil && !r.ended && r.clock.after(0).Add(time.Microsecond).Before(end) { // the clocks round apart
		r.step()
		r.game.settle()
	}
}

func (r *room) step() {
	g := r.game
	g.t.Helper()
	out := r.world.Step(r.place.Inbox.Take(r.clock.after(0).UnixMilli(), r.world.Tick()+1, r.world.Kind().TickRate))
	r.clock.ticks++
	if !r.ids.Covers(out.NextID) {
		g.must(r.ids.Extend(context.Background(), out.NextID))
	}
	for _, failure := range out.Failures {
		if r.place.Kept {
			g.t.Errorf("tick %d: %s", out.Tick, &failure)
		} else {
			g.t.Errorf("%s, tick %d: %s", r.id(), out.Tick, &failure)
		}
	}
	g.events = append(g.events, out.Events...)
	if players.Concerns(&out) {
		g.directory.Before(r.place, &out)
	}
	r.stream.Apply(&out)
	g.directory.After(r.place, &out)
	r.stream.Flush(g.now())
	r.world.Reuse(out.Frame)
	r.keep(&out)
	g.noteRequests(r, &out)
	if out.Closed {
		r.end()
	}
}

// keep does for a tick what a server's store does, in time for the next.
func (r *room) keep(out *tick.Out) {
	g := r.game
	if len(out.Loads) > 0 {
		loaded, unreadable, err := r.saves.Sectors(context.Background(), out.Loads)
		g.must(errors.Join(unreadable, err))
		r.place.Inbox.Loaded(loaded)
	}
	for _, post := range out.Posts {
		g.route(post)
	}
	for _, post := range out.Durable {
		g.events = append(g.events, post.Event)
	}
	if save := out.Save; save != nil {
		g.must(r.saves.Commit(context.Background(), save))
		r.place.Inbox.Saved(save.Number)
		g.directory.Saved(r.place, save)
		for _, post := range save.Posts {
			g.route(post)
		}
		r.seats = slices.DeleteFunc(r.seats, func(number tick.Seat) bool { return r.place.Player(number) == "" })
		if len(save.HandledPosts) > 0 { // there may be more than came at once
			for _, number := range append([]tick.Seat{0}, r.seats...) {
				r.fetchPosts(number)
			}
		}
	}
	for _, entry := range out.Entered {
		if r.saves != nil {
			r.seats = append(r.seats, entry.Seat)
			r.fetchPosts(entry.Seat)
		}
	}
}

// fetchPosts gives the world its own stored posts if number is 0, or else a player's.
func (r *room) fetchPosts(number tick.Seat) {
	player := r.place.Player(number)
	if r.saves == nil || number != 0 && (player == "" || !r.place.Kind.TakesPosts()) {
		return
	}
	deliveries, unreadable, err := r.saves.Posts(context.Background(), number, player)
	r.game.must(errors.Join(unreadable, err))
	for _, delivery := range deliveries {
		r.place.Inbox.Deliver(delivery)
	}
}

func (r *room) end() {
	g := r.game
	r.ended, g.rooms = true, slices.DeleteFunc(g.rooms, func(other *room) bool { return other == r })
	g.directory.Ended(r.place, players.Closed)
	if r.next != nil {
		g.jobs = append(g.jobs, r.next.open)
	}
	for _, event := range r.place.Inbox.Unread() {
		g.deliver(tick.Post{To: tick.Address{World: r.place.ID}, Event: event})
	}
	if r.saves != nil && r.saves.HasUnhandledPosts() {
		_, _ = g.directory.Open(r.place.ID) // which only a shutdown refuses
	}
}
