//go:build !linux

package transport

import (
	"errors"
	"net"
)

// poller adopts nothing on systems without epoll.
type poller struct{ batcher batcher }

func (*poller) adopt(*conn, net.Conn) (driver, error) { return nil, errors.ErrUnsupported }

func (*poller) stop() {}

// batcher does nothing on systems without io_uring.
type batcher struct{}

func (batcher) begin()       {}
func (batcher) end()         {}
func (batcher) flushIfFull() {}
