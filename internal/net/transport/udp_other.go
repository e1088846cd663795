//go:build !linux

package transport

import "net"

// batchWrites returns the socket as it is, since only Linux can send many packets in one call.
func batchWrites(socket net.PacketConn) net.PacketConn { return socket }
