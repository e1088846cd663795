package transport

import (
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The calls here that cannot block are raw system calls. Telling Go's scheduler about them would
// cost more than some of the calls do.

const sendFlags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL

// detach closes tcp, and returns a duplicate of its descriptor that Go's poller does not watch.
func detach(tcp *net.TCPConn) (fd int, err error) {
	raw, err := tcp.SyscallConn()
	if err != nil {
		return 0, err
	}
	dup := func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) }
	if err := raw.Control(dup); err != nil {
		return 0, err
	}
	if err != nil {
		return 0, err
	}
	_ = tcp.Close() // The socket stays open through fd.
	return fd, nil
}

func rawSend(fd int, b []byte) (int, unix.Errno) {
	return syscallResult(unix.RawSyscall6(unix.SYS_SENDTO,
		uintptr(fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), sendFlags, 0, 0))
}

func rawSendBoth(fd int, first, second []byte) (int, unix.Errno) {
	parts := [2]unix.Iovec{{Base: &first[0]}, {Base: &second[0]}}
	parts[0].SetLen(len(first))
	parts[1].SetLen(len(second))
	message := unix.Msghdr{Iov: &parts[0], Iovlen: 2}
	return syscallResult(unix.RawSyscall(unix.SYS_SENDMSG,
		uintptr(fd), uintptr(unsafe.Pointer(&message)), sendFlags))
}

func rawReceive(fd int, b []byte) (int, unix.Errno) {
	return syscallResult(unix.RawSyscall6(unix.SYS_RECVFROM,
		uintptr(fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), unix.MSG_DONTWAIT, 0, 0))
}

// epollWait returns the part of events that it filled, which may be empty even if it blocks.
func epollWait(epoll int, events []unix.EpollEvent, block bool) []unix.EpollEvent {
	var n int
	var errno unix.Errno
	if block {
		const forever = ^uintptr(0)
		n, errno = syscallResult(unix.Syscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll),
			uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), forever, 0, 0))
	} else {
		n, errno = syscallResult(unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll),
			uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0))
	}
	if failed(errno) {
		// Something else in the process has closed our descriptor.
		panic(os.NewSyscallError("epoll_pwait", errno))
	}
	return events[:n]
}

func syscallResult(n, _ uintptr, errno unix.Errno) (int, unix.Errno) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

// failed reports whether errno is worse than "try again".
func failed(errno unix.Errno) bool {
	return errno != 0 && errno != unix.EAGAIN && errno != unix.EINTR
}
