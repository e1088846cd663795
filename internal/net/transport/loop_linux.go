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
	// pollInterval is the sleep between polls. The inputs that arrive during it share one wake-up.
	pollInterval = 5 * time.Millisecond
	// idlePolls is how many polls in a row must find nothing before the loop blocks.
	idlePolls = 50
	// pollEvents is how many sockets are served before the loop yields to other goroutines.
	pollEvents = 512
	// pollRead is the most bytes read from one socket in one poll, so that none starves the rest.
	pollRead = 16 << 10
)

// readBuffers are the buffers that all the sockets of a loop share.
type readBuffers struct {
	received  [pollRead]byte
	decrypted [pollRead]byte
}

// loop serves many sockets from one goroutine. Its epoll is level-triggered, so a socket with
// unread input is reported again, after the other ready sockets.
type loop struct {
	epoll int
	quit  int // An eventfd that becomes readable when the loop should end.
	done  chan struct{}

	mu      sync.Mutex
	sockets []*epollDriver // Indexed by descriptor.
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
	_, _ = unix.Write(l.quit, binary.NativeEndian.AppendUint64(nil, 1)) // Cannot fail in practice.
	<-l.done
	_ = unix.Close(l.quit)
	_ = unix.Close(l.epoll)
}

func (l *loop) run() {
	defer close(l.done)
	events := make([]unix.EpollEvent, pollEvents)
	buffers := new(readBuffers)
	var sockets []*epollDriver
	empty := 0 // Counts the polls in a row that found nothing.
	for {
		ready := epollWait(l.epoll, events, empty >= idlePolls)
		now := time.Now()
		sockets = l.find(sockets[:0], ready)
		for i, p := range sockets {
			if p == nil { // The event is from l.quit.
				return
			}
			p.serve(ready[i].Events, buffers, now)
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

// find appends the socket of each event to a list, or nil for l.quit. They can be used without the
// lock, because only the loop itself removes a socket.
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

// remove must be called before the descriptor is closed. Closing alone would leave it in the epoll
// for as long as a forked child has a copy.
func (l *loop) remove(p *epollDriver) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.control(unix.EPOLL_CTL_DEL, p.fd, 0) // This fails only if add did.
	if p.fd < len(l.sockets) {
		l.sockets[p.fd] = nil
	}
}

func (l *loop) control(op, fd int, events uint32) error {
	event := &unix.EpollEvent{Events: events, Fd: int32(fd)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(l.epoll, op, fd, event))
}
