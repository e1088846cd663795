package orrerytest

import (
	"context"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

// Post is an event that a world has posted.
type Post[T any] struct {
	// World or Player is where it went.
	World  sim.WorldID
	Player sim.PlayerID
	Event  T
}

// Posts returns the posts of type T that have left any world since the last call for that type. They also arrive,
// and one that comes back to [sim.OnReturn] is left out.
func Posts[T any](g *Game) []Post[T] {
	var posts []Post[T]
	for _, p := range extract[*T](&g.posts, func(p tick.Post) any { return p.Event }) {
		posts = append(posts, Post[T]{sim.WorldID(p.To.World), sim.PlayerID(p.To.Player), *p.Event.(*T)})
	}
	return posts
}

// Post sends [Options.World] an event from outside. It arrives in the next tick.
func (g *Game) Post(event any) {
	g.t.Helper()
	g.send(tick.Address{World: g.first.place.ID}, event)
}

// PostTo sends a player's character an event from outside. It arrives in the next tick, or after they next join.
func (g *Game) PostTo(player sim.PlayerID, event any) {
	g.t.Helper()
	g.send(tick.Address{Player: string(player)}, event)
}

func (g *Game) send(to tick.Address, event any) {
	g.t.Helper()
	pointer := reflect.New(reflect.TypeOf(event))
	pointer.Elem().Set(reflect.ValueOf(event))
	post, stored, err := g.rules.PreparePost(to, pointer.Interface())
	g.must(err)
	if stored {
		g.sent++
		post.ID = fmt.Sprint("test-", g.sent)
		g.must(g.archive.SendPost(context.Background(), post))
	}
	g.deliver(post)
}

// route takes what has left a world, stored or not.
func (g *Game) route(post tick.Post) {
	g.t.Helper()
	if post.To == (tick.Address{}) {
		g.events = append(g.events, post.Event)
		g.must(g.archive.DeletePosts(context.Background(), []string{post.ID})) // the test is its listener
		return
	}
	if post.To == tick.Parked {
		event, _ := g.rules.EventJSON(post.Event)
		g.t.Errorf("the post %q to %q was parked: %s", event, post.Addressee.String(), post.Reason)
		return
	}
	if !post.Undelivered() {
		g.posts = append(g.posts, post)
	}
	g.deliver(post)
}

// deliver opens a world for its post. In a shutdown none opens, so a plain post is stored if its world is saved.
func (g *Game) deliver(post tick.Post) {
	g.t.Helper()
	if post.To.Player != "" {
		if w, number := g.directory.Holder(post.To.Player); w != nil {
			roomOf(w).fetchPosts(number)
		}
		return
	}
	reach := g.directory.Reach
	if post.ID != "" {
		reach = g.directory.Open // A world that is over returns its stored posts as it fails to open.
	}
	switch w, refusal := reach(post.To.World); {
	case refusal != nil && post.ID == "":
		g.strand(post, refusal)
	case refusal != nil:
	case post.ID != "":
		roomOf(w).fetchPosts(0)
	case !w.Inbox.Deliver(tick.Delivery{Event: post.Event}):
		g.t.Errorf("too many posts are waiting for %s, and one was lost", roomOf(w).id())
	}
}

// strand deals with a plain post whose world cannot be opened.
func (g *Game) strand(post tick.Post, refusal *wire.Goodbye) {
	g.t.Helper()
	if kind, _ := g.rules.Kind(post.To.World.Kind); refusal.Code == wire.Shutdown && !kind.Unsaved {
		g.sent++
		post.ID = fmt.Sprint("test-", g.sent)
		g.must(g.archive.StorePosts(context.Background(), []tick.Post{post}))
		return
	}
	event, _ := g.rules.EventJSON(post.Event)
	g.t.Errorf("the post %q to %q was lost: %s", event, post.To.String(), refusal.Reason)
}
