package orrerytest

import (
	"context"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

// Post is an event that a world has posted.
type Post[T any] struct {
	// World or Player is where it went.
	World  sim.WorldID
	Player sim.PlayerID
	Event  T
}

// Posts returns the posts of type T that have left any world since the last call for that type. They also
// arrive. A post that comes back to [sim.OnReturn] is not listed a second time.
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
	g.send(tick.Address{World: tick.WorldID(g.mainID)}, event)
}

// PostTo sends a player's character an event from outside. It arrives in the next tick, or after they next join.
// Unlike a server, a test may post to a player who has never joined.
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
	if !stored {
		g.must(g.server.Router.DeliverPlain(post))
		return
	}
	g.lastPost++
	post.ID = fmt.Sprint("test-", g.lastPost)
	g.must(g.server.Repository.SendPost(context.Background(), post))
	g.server.Router.NotifyHere(post.To)
}
