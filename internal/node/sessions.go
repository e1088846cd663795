package node

import "log/slog"

// park stores the sessions for the next server. It comes after the worlds' last saves and the clients' goodbyes.
func (n *Node) park() {
	var sessions map[string]string
	n.locked(func() { sessions = n.directory.Park() })
	if err := retry(n.saving, func() error { return n.archive.Park(n.saving, sessions) }, func(error) bool { return true }); err != nil {
		n.log.Limited(slog.LevelError, "sessions could not be saved, so their clients will miss what they had not heard", "", "count", len(sessions), "error", err)
	}
}
