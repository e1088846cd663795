package node

import (
	"context"
	"log/slog"

	"github.com/orrery/orrery/internal/engine/tick"
)

// dispatch follows the commit of some posts. It tells whoever they are for, and logs those that did not arrive.
func (n *Node) dispatch(posts []tick.Post) {
	for _, post := range posts {
		if post.To != tick.Parked {
			n.alert(post.To)
		}
		if !post.Undelivered() {
			continue
		}
		event, _ := n.config.Rules.EventJSON(post.Event)
		args := []any{"event", event, "from", post.From.String(), "sender", post.Sender, "to", post.Addressee.String(), "reason", post.Reason}
		if post.To == tick.Parked {
			n.postsParked.Add(1)
			n.log.Limited(slog.LevelError, "a post is parked until an operator retries or drops it", event, args...)
		} else {
			n.postsReturned.Add(1)
			n.log.Limited(slog.LevelInfo, "a post could not be delivered, and goes back to its sender", event, args...)
		}
	}
}

// returnPosts sends back the posts to a world that will never run.
func (n *Node) returnPosts(ctx context.Context, to tick.WorldID) {
	returned, err := n.archive.ReturnAll(ctx, to)
	n.dispatch(returned)
	if err != nil && ctx.Err() == nil {
		n.log.Limited(slog.LevelError, "posts could not be returned, and will be tried again", to.Kind, "world", to.String(), "error", err)
		n.summonLater(worldID(to))
	}
}
