//go:build !linux

package transport

import (
	"errors"
	"net"
)

// poller adopts nothing on systems without epoll.
type poller struct{}

func (*poller) adopt(*conn, *net.TCPConn) (pump, error) { return nil, errors.ErrUnsupported }

func (*poller) stop() {}
