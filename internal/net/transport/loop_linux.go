package transport

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollInterval = 5 * time.Millisecond // inputs gather for this long and share one wake-up
	idlePolls    = 50                   // empty polls in a row before the loop blocks
	pollEvents   = 512                  // sockets served between chances for other goroutines to run
	pollRead     = 16 << 10             // most bytes from one socket in one poll, so that none starves the rest
)

// loop serves many sockets from one goroutine. Its epoll is level-triggered, so what is left unread is reported again,
// after the other ready sockets.
type loop struct {
	epoll int
	quit  int // an eventfd, which becomes readable when the loop is to end
	done  chan struct{}

	mu      sync.Mutex
	sockets []*epollDriver // by descriptor
}

func startLoop() (*loop, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	quit, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, errors.Join(err, unix.Close(epoll))
	}
	l := &loop{epoll: epoll, quit: quit, done: make(chan struct{})}
	if err := l.control(unix.EPOLL_CTL_ADD, quit, unix.EPOLLIN); err != nil {
		return nil, errors.Join(err, unix.Close(quit), unix.Close(epoll))
	}
	go l.run()
	return l, nil
}

func (l *loop) stop() {
	_, _ = unix.Write(l.quit, binary.NativeEndian.AppendUint64(nil, 1)) // fails only if the counter overflows
	<-l.done
	_ = unix.Close(l.quit)
	_ = unix.Close(l.epoll)
}

func (l *loop) run() {
	defer close(l.done)
	events := make([]unix.EpollEvent, pollEvents)
	buf := make([]byte, pollRead)
	var sockets []*epollDriver
	for empty := 0; ; {
		ready := epollWait(l.epoll, events, empty >= idlePolls)
		now := time.Now()
		sockets = l.find(sockets[:0], ready)
		for i, p := range sockets {
			if p == nil { // it is quit
				return
			}
			p.serve(ready[i].Events, buf, now)
		}
		clear(sockets)

		empty++
		if len(ready) > 0 {
			empty = 0
		}
		if len(ready) == len(events) {
			runtime.Gosched()
		} else {
			time.Sleep(pollInterval)
		}
	}
}

// find adds the events' sockets to a list. They stay in the loop until it has served them, since only it takes one out.
func (l *loop) find(sockets []*epollDriver, events []unix.EpollEvent) []*epollDriver {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, event := range events {
		var p *epollDriver
		if int(event.Fd) != l.quit {
			p = l.sockets[event.Fd]
		}
		sockets = append(sockets, p)
	}
	return sockets
}

func (l *loop) add(p *epollDriver, events uint32) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.control(unix.EPOLL_CTL_ADD, p.fd, events); err != nil {
		return err
	}
	l.sockets = append(l.sockets, make([]*epollDriver, max(0, p.fd+1-len(l.sockets)))...)
	l.sockets[p.fd] = p
	return nil
}

// remove comes before the descriptor is closed. Closing alone would leave it in the epoll while a forked child has a copy.
func (l *loop) remove(p *epollDriver) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.control(unix.EPOLL_CTL_DEL, p.fd, 0) // fails only if add did
	if p.fd < len(l.sockets) {
		l.sockets[p.fd] = nil
	}
}

func (l *loop) control(op, fd int, events uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(l.epoll, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}))
}
