package node

import (
	"crypto/rand"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A plain post arrives, or is reported as a mistake. Only a crash or a rollback loses one in silence.

// sendPlain delivers a plain post. One that a shutdown keeps from its world is set aside for settlePosts.
func (r *room) sendPlain(post tick.Post) {
	switch err := r.node.deliver(post); {
	case err == nil:
	case r.node.life.Err() != nil:
		r.stranded = append(r.stranded, post)
	default:
		r.reportLost(post, err.Error())
	}
}

// settlePosts follows a room's end. The posts that came too late for it go to its world's next run.
func (r *room) settlePosts() {
	var moving bool
	r.node.locked(func() { moving = r.moving })
	switch {
	case moving: // They follow the world to its new node.
	case r.ids == nil && r.node.life.Err() == nil:
		r.loseUnread("the world is over, or could not be opened")
	default:
		for _, event := range r.runner.Inbox.Unread() {
			r.sendPlain(tick.Post{To: tick.Address{World: r.place.ID}, Event: event})
		}
	}
	r.storeStranded()
}

// storeStranded has the posts that a shutdown has stopped arrive after the restart.
func (r *room) storeStranded() {
	var posts []tick.Post
	for _, post := range r.stranded {
		if kind, _ := r.node.config.Rules.Kind(post.To.World.Kind); kind.Unsaved {
			r.reportLost(post, "the server is shutting down")
			continue
		}
		post.ID = rand.Text()
		posts = append(posts, post)
	}
	if len(posts) == 0 {
		return
	}
	if err := r.node.archive.StorePosts(r.saving, posts); err != nil {
		for _, post := range posts {
			r.reportLost(post, err.Error())
		}
	}
}

func (r *room) loseUnread(reason string) {
	for _, event := range r.runner.Inbox.Unread() {
		r.reportLost(tick.Post{To: tick.Address{World: r.place.ID}, Event: event}, reason)
	}
}

func (r *room) reportLost(post tick.Post, reason string) {
	event, _ := r.node.config.Rules.EventJSON(post.Event)
	r.reportFailure(&tick.Failure{
		Kind:    tick.Mistake,
		Text:    fmt.Sprintf("the post %s to %s did not arrive: %s; declare it Durable if it must", event, post.To.String(), reason),
		Outcome: "a post was lost",
	})
}
