package node

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/server/room"
)

// unhealthy says why the process is ending or should be replaced, or returns nil.
func (n *Node) unhealthy() error {
	if n.ShuttingDown() {
		return errors.New("shutting down")
	}
	if lost := n.pool.LostCores(); lost > 0 {
		return fmt.Errorf("cores lost to game code that cannot be stopped: %d; only a restart frees them", lost)
	}
	return nil
}

// unready says why new players should be sent elsewhere, or returns nil.
func (n *Node) unready() error {
	if err := cmp.Or(n.unhealthy(), n.Cluster.Unready()); err != nil {
		return err
	}
	if n.Rooms.Stalled() {
		return fmt.Errorf("a save has not gone through for %v", room.StallTime)
	}
	return n.connections.checkFull()
}
