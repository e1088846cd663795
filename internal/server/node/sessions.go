package node

import (
	"context"
	"log/slog"
)

// park stores the sessions for the next server. It comes after the worlds' last saves and the clients' goodbyes.
func (n *Node) park() {
	var sessions map[string]string
	var saving context.Context // after a lapse, the characters may be other nodes'
	n.locked(func() { sessions, saving = n.directory.Park(), n.writing() })
	if err := retry(saving, func() error { return n.archive.SuspendSessions(saving, sessions) }, func(error) bool { return true }); err != nil {
		n.log.Limited(slog.LevelError, "sessions could not be saved, so their clients will miss what they had not heard", "", "count", len(sessions), "error", err)
	}
}
