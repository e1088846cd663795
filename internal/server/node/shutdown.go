package node

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/server/worlds"
)

// goodbyeTime is how long the clients' goodbyes get to leave, if the store has used up a shutdown's time.
const goodbyeTime = 250 * time.Millisecond

// Shutdown gives each world a last tick, tells every client why, and waits for the saves, the clients
// and the listeners until ctx ends. Its error names the worlds whose last changes were not saved.
func (n *Node) Shutdown(ctx context.Context) error {
	n.shutdown.Do(func() {
		n.Log.Limited(slog.LevelInfo, "shutting down", "")
		defer n.StopSaving()
		defer context.AfterFunc(ctx, n.StopSaving)()

		n.Rooms.BeginShutdown()
		n.Cluster.Evacuate(ctx)
		n.stopWorlds()
		if n.stopAlarm != nil {
			n.stopAlarm()
		}
		n.dropAll(worlds.ShuttingDown())
		n.SuspendSessions()
		n.Cluster.Leave(ctx)
		n.closeSockets(ctx)
		n.authenticator.Close()
		n.finishOutput(ctx)
	})
	return n.shutdownErr
}

// stopWorlds waits for every world's last save.
func (n *Node) stopWorlds() {
	n.StopWorlds()
	if unsaved := n.Rooms.Wait(); len(unsaved) > 0 {
		const format = "these worlds could not be saved, and will start from an earlier save: %s"
		n.shutdownErr = fmt.Errorf(format, strings.Join(unsaved, ", "))
	}
	close(n.roomsGone)
	<-n.clockDone
}

func (n *Node) closeSockets(ctx context.Context) {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), goodbyeTime)
		defer cancel()
	}
	n.transport.Shutdown(ctx)
}

// finishOutput waits for the listeners, the metrics, the recordings and the log.
func (n *Node) finishOutput(ctx context.Context) {
	n.program.FinishDurable()
	n.meter.close(ctx)
	if !n.program.Close(ctx) {
		n.Log.Limited(slog.LevelError, "listeners had not finished, and were cancelled", "")
	}
	if recordings := n.config.Recordings; recordings != nil && !recordings.Wait(ctx) {
		n.Log.Limited(slog.LevelError, "recordings had not been written to their end, and may be cut short", "")
	}
	n.Log.Limited(slog.LevelInfo, "stopped", "", n.refusals.summary()...)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	n.Log.Close(ctx)
}
