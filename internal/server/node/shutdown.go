package node

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/server/players"
)

const goodbyeTime = 250 * time.Millisecond

// Shutdown first moves what worlds it can to other nodes. It gives each of the rest a last tick, tells every client why, and waits for the saves, the clients and the
// listeners until ctx ends. Its error names the worlds whose last changes were not saved.
func (n *Node) Shutdown(ctx context.Context) error {
	n.shutdown.Do(func() {
		n.log.Limited(slog.LevelInfo, "shutting down", "")
		defer n.endSaving()
		defer context.AfterFunc(ctx, n.endSaving)()
		if n.cluster != nil {
			n.cluster.drainToLeave(ctx)
		}
		n.locked(func() {
			n.endLife()
			n.directory.Stop()
		})
		n.running.Wait()
		close(n.drained)
		<-n.watched
		_, connections := n.census()
		for _, c := range connections {
			c.drop(players.ShuttingDown(), false)
		}
		n.park()
		if n.cluster != nil {
			n.cluster.leave(ctx)
		}
		n.hangUp(ctx)
		n.authority.Close()
		n.courier.close()
		n.closeAdmin(ctx)
		if !n.listeners.Close(ctx) {
			n.log.Limited(slog.LevelError, "listeners had not finished, and were cancelled", "")
		}
		if n.config.Recordings != nil && !n.config.Recordings.Wait(ctx) {
			n.log.Limited(slog.LevelError, "recordings had not been written to their end, and may be cut short", "")
		}
		n.log.Limited(slog.LevelInfo, "stopped", "", n.refusals.summary()...)
		lastWords, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		n.log.Close(lastWords)
		slices.Sort(n.unsaved)
		n.unsaved = slices.Compact(n.unsaved)
	})
	if len(n.unsaved) > 0 {
		return fmt.Errorf("these worlds could not be saved, and will start from an earlier save: %s", strings.Join(n.unsaved, ", "))
	}
	return nil
}

// hangUp ends the connections. If the store has used up ctx, their goodbyes still get a moment to leave.
func (n *Node) hangUp(ctx context.Context) {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), goodbyeTime)
		defer cancel()
	}
	n.transport.Shutdown(ctx)
}
