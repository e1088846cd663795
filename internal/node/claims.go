package node

import (
	"context"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// claim is the sole right to a player's character. It lasts from before the character is loaded until its last
// change is committed, so whoever comes next loads it as it was left.
type claim struct {
	player   string
	client   *connection // nil if the server itself holds it
	released chan struct{}

	// Guarded by the node's mu.
	room *room // that holds the character, or has been asked to
	seat tick.Seat
}

// claim dismisses the client that has a player's claim, with the given goodbye, and waits its turn. Of two clients it
// is the one whose hello came first that goes, whichever of them got here first.
func (n *Node) claim(ctx context.Context, player string, client *connection, eviction *wire.Goodbye) (*claim, error) {
	mine := &claim{player: player, client: client, released: make(chan struct{})}
	for ctx.Err() == nil { // a client that has gone evicts nobody
		n.mu.Lock()
		other := n.claims[player]
		if other == nil {
			n.claims[player] = mine
		}
		n.mu.Unlock()
		switch {
		case other == nil:
			return mine, nil
		case other.client == nil:
		case client != nil && client.number < other.client.number && other.client.life.Err() == nil:
			client.dismiss(eviction)
		default:
			other.client.dismiss(eviction)
		}
		select {
		case <-other.released:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (n *Node) release(c *claim) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.releaseLocked(c)
}

func (n *Node) releaseLocked(c *claim) {
	if c.room != nil {
		delete(c.room.claims, c.seat)
	}
	delete(n.claims, c.player)
	close(c.released)
}
