package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"
)

// inUseOnWindows is WSAEADDRINUSE, which is not syscall.EADDRINUSE there.
const inUseOnWindows = syscall.Errno(10048)

// Listen listens on the address that --addr gave. Its error says what to do.
func Listen(ctx context.Context, addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	switch {
	case err == nil:
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, inUseOnWindows):
		return nil, fmt.Errorf("%s is in use; stop what is listening there, or choose another with --addr",
			addr)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("this user may not listen on %s; choose a port from 1024 up with "+
			"--addr, or grant CAP_NET_BIND_SERVICE", addr)
	}
	return nil, fmt.Errorf("%w; --addr takes a host and a port of this machine, as in 127.0.0.1:7777", err)
}

// URL gives an address of a listener that a browser on this machine can open.
func URL(scheme string, listener net.Listener) string {
	addr := listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("%s://localhost:%d", scheme, addr.Port)
	}
	return scheme + "://" + addr.String()
}
