//go:build !linux

package transport

import (
	"errors"
	"net"
)

// poller adopts nothing on systems without epoll.
type poller struct{ gatherer gatherer }

func (*poller) adopt(*conn, *net.TCPConn) (pump, error) { return nil, errors.ErrUnsupported }

func (*poller) stop() {}

// gatherer has no sockets to gather.
type gatherer struct{}

func (gatherer) begin()       {}
func (gatherer) end()         {}
func (gatherer) flushIfFull() {}
