package node

import (
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/server/players"
)

const matchPeriod = 250 * time.Millisecond

// match has a goroutine to itself, since a game's own matcher may be slow. A shutdown does not wait for it.
func (n *Node) match() {
	ticker := time.NewTicker(matchPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-n.life.Done():
			return
		}
		if n.cluster != nil {
			n.cluster.match()
			continue
		}
		var rounds []*players.Round
		n.locked(func() { rounds = n.directory.Rounds() })
		for _, round := range rounds {
			if err := round.Run(); err != nil {
				n.log.Limited(slog.LevelError, "a queue's Match went wrong", round.Queue.Name, "queue", round.Queue.Name, "error", err)
			}
			n.locked(func() { n.directory.Start(round) })
		}
	}
}
