package orrery

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/tooling/cli"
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
	// MessageBuffer is the most MiB of messages that may wait for one client, up to 128. A client that falls further
	// behind is disconnected. The default is 16.
	MessageBuffer int
}

func (l *Limits) applyFlags(flags cli.LimitFlags) {
	l.MaxConnections = cmp.Or(flags.MaxConnections, l.MaxConnections)
	l.ConnectionsPerAddress = cmp.Or(flags.ConnectionsPerAddress, l.ConnectionsPerAddress)
	l.LoginsPerAddress = cmp.Or(flags.LoginsPerAddress, l.LoginsPerAddress)
	l.MessageBuffer = cmp.Or(flags.MessageBuffer, l.MessageBuffer)
}

func (l *Limits) configure(config *node.Config) error {
	const most = 128 // Half of the longest update that the Go client takes.
	if l.MessageBuffer < 0 || l.MessageBuffer > most {
		const format = "the message buffer is %d MiB; --message-buffer and Limits.MessageBuffer take 1 to %d"
		return fmt.Errorf(format, l.MessageBuffer, most)
	}
	config.MessageBuffer = l.MessageBuffer << 20
	config.Limits = auth.LimitOptions{
		MaxConnections:        l.MaxConnections,
		ConnectionsPerAddress: l.ConnectionsPerAddress,
		LoginsPerAddress:      l.LoginsPerAddress,
	}
	return nil
}
