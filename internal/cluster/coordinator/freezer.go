package coordinator

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
)

// isolationTime is how long a frozen node that has peers keeps its clients while it cannot reach NATS.
// It would not hear that the others have taken over its worlds, and its clients could be playing there.
const isolationTime = 15 * time.Second

// freezer implements lease.Freezer for one epoch.
type freezer struct {
	*Coordinator
	epoch   *placement.Epoch
	began   time.Time // When the node last froze.
	busSeen time.Time // When NATS was last seen to be up during that freeze.
}

func (f *freezer) Freeze() {
	f.began = time.Now()
	f.busSeen = f.began
	f.core.Freeze()
	const message = "this node cannot renew its lease, and its worlds are frozen until it can"
	f.core.Log.Limited(slog.LevelError, message, "", "node", f.epoch.ID, "limit", lease.FreezeLimit)
}

// CheckFrozen asks the other nodes whether they have evicted this one. Any that knows so answers with
// rpc.ReportEvicted.
func (f *freezer) CheckFrozen() error {
	if !f.rpc.Down() {
		f.busSeen = time.Now()
		f.rpc.Tell(rpc.Everyone, rpc.Call{Verb: rpc.ReportFrozen, Node: f.epoch.ID})
	}
	hasPeers := len(f.epoch.Roster.Nodes()) > 1
	if hasPeers && time.Since(f.busSeen) >= isolationTime {
		return fmt.Errorf("both the database and NATS have been out of reach for %v", isolationTime)
	}
	return nil
}

func (f *freezer) Thaw() {
	f.core.Thaw()
	f.core.Log.Limited(slog.LevelInfo, "this node has its lease again, and its worlds go on", "",
		"node", f.epoch.ID, "after", time.Since(f.began).Round(time.Millisecond))
}
