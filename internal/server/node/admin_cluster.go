package node

import (
	"context"
	"net/http"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/storage/store"
)

type moveCall struct {
	World string       `json:"world"`
	Node  store.NodeID `json:"node"` // 0 asks for the least loaded.
}

type movedWorlds struct {
	Moved int `json:"moved"`
}

// addClusterCalls adds the admin calls about the cluster. A lone server answers them too.
func (n *Node) addClusterCalls(c *console.Console) {
	c.Handle(console.API+"nodes", console.Call(n.listNodes))
	c.Handle("POST "+console.API+"move", console.Call(n.move))
	c.Handle("POST "+console.API+"drain", console.Call(n.drain))
}

func (n *Node) listNodes(context.Context, struct{}) ([]core.NodeStatus, error) {
	return n.Cluster.Nodes(), nil
}

func (n *Node) move(ctx context.Context, call moveCall) (movedWorlds, error) {
	if err := n.Cluster.Move(ctx, tick.ParseWorldID(call.World), call.Node); err != nil {
		return movedWorlds{}, console.Refuse(http.StatusConflict, "%v", err)
	}
	n.Log.Direct().Info("operator moved a world", "world", call.World)
	return movedWorlds{1}, nil
}

func (n *Node) drain(ctx context.Context, _ struct{}) (movedWorlds, error) {
	moved, err := n.Cluster.Drain(ctx)
	if err != nil {
		return movedWorlds{}, console.Refuse(http.StatusConflict, "%v", err)
	}
	n.Log.Direct().Info("operator drained this node", "worlds", moved)
	return movedWorlds{moved}, nil
}
