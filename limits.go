package orrery

import (
	"cmp"

	"github.com/orrery/orrery/internal/cli"
)

// Limits are those that depend on where a server runs. Zero means the default.
type Limits struct {
	// MaxConnections is the most connections that players may have in all. The default is 50,000.
	MaxConnections int
	// ConnectionsPerAddress is the most connections from one address, and the most logins from it in a burst. The default
	// is 4,096.
	ConnectionsPerAddress int
	// LoginsPerAddress is the most logins a second from one address, after a burst. The default is 50.
	LoginsPerAddress int
}

func (l *Limits) take(flags cli.LimitFlags) {
	l.MaxConnections = cmp.Or(flags.MaxConnections, l.MaxConnections)
	l.ConnectionsPerAddress = cmp.Or(flags.ConnectionsPerAddress, l.ConnectionsPerAddress)
	l.LoginsPerAddress = cmp.Or(flags.LoginsPerAddress, l.LoginsPerAddress)
}
