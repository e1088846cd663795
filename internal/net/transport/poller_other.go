//go:build !linux

package transport

import (
	"errors"
	"net"
)

// poller adopts nothing on systems without epoll.
type poller struct{ batchers batchers }

func (*poller) adopt(*conn, net.Conn) (driver, error) { return nil, errors.ErrUnsupported }

func (*poller) stop() {}

// batchers and batcher do nothing on systems without io_uring.
type (
	batchers struct{}
	batcher  struct{}
)

func (batchers) begin()       {}
func (batchers) end()         {}
func (*batcher) flushIfFull() {}
