package room

import (
	"crypto/rand"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A plain post is one that is not stored. It arrives, or is reported as a mistake. Only a crash or a
// rollback loses one in silence.

// sendPlain delivers a plain post. If a shutdown keeps it from its world, it is stored later.
func (r *Room) sendPlain(post tick.Post) {
	err := r.host.Messenger.DeliverPlain(post)
	switch {
	case err == nil:
	case r.host.ShuttingDown():
		r.stranded = append(r.stranded, post)
	default:
		r.ReportLost(post, err.Error())
	}
}

// DrainPlainPosts takes the plain posts out of the inbox of a room that has no more ticks.
func (r *Room) DrainPlainPosts() (posts []tick.Post) {
	for _, post := range r.runner.Inbox.DrainPlainPosts() {
		posts = append(posts, tick.Post{To: tick.Address{World: r.Run.ID}, Event: post.Event, Envelope: post.Envelope})
	}
	return posts
}

// settlePlainPosts follows a room's end. The posts that came too late for it go to its world's next run,
// which may be on another node.
func (r *Room) settlePlainPosts() {
	neverStarted := r.ids == nil
	for _, post := range r.DrainPlainPosts() {
		if neverStarted && !r.host.ShuttingDown() {
			r.ReportLost(post, "the world is over, or could not be opened")
		} else {
			r.sendPlain(post)
		}
	}
	r.storeStranded()
}

// storeStranded has the posts that a shutdown has stopped arrive after the restart.
func (r *Room) storeStranded() {
	var posts []tick.Post
	for _, post := range r.stranded {
		if kind, _ := r.host.Game.Kind(post.To.World.Kind); kind.Unsaved {
			r.ReportLost(post, "the server is shutting down")
			continue
		}
		post.ID = rand.Text()
		posts = append(posts, post)
	}
	if len(posts) == 0 {
		return
	}
	if err := r.host.Repository.StorePosts(r.writing(), posts); err != nil {
		for _, post := range posts {
			r.ReportLost(post, err.Error())
		}
	}
}

// ReportLost reports, as a mistake of the game's, that a plain post did not arrive.
func (r *Room) ReportLost(post tick.Post, reason string) {
	event, _ := r.host.Game.EventJSON(post.Event)
	const format = "the post %s to %s did not arrive: %s; declare it Durable if it must"
	r.reportFailure(&tick.Failure{
		Kind:    tick.Mistake,
		Text:    fmt.Sprintf(format, event, post.To, reason),
		Outcome: "a post was lost",
	})
}
