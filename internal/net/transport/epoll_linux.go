package transport

import (
	"io"
	"os"
	"time"

	"github.com/gobwas/ws"
	"golang.org/x/sys/unix"
)

const (
	// smallPayload is the largest payload that is copied behind its header, which costs less than a
	// vectored write.
	smallPayload = 496
	// maxBatchedBytes is how many bytes may wait for a batch. More would make a client that keeps
	// up look slow.
	maxBatchedBytes = 4 << 10
)

// epollDriver is the driver for a TCP socket that a loop watches. The conn's lock guards its
// fields.
//
// Only the loop closes fd, and only once the conn has ended. Other goroutines use fd under the lock
// and before the end, so none can reach a descriptor that has been reused.
type epollDriver struct {
	*conn
	loop    *loop
	fd      int
	watched bool   // fd is in the loop's epoll.
	events  uint32 // The events that it is watched for.
	batched bool   // It is in a batch, which will write its queue.
	eof     bool   // The input has ended. epoll would report that for ever, so it is not watched.
	paused  bool   // The client is over its rate, and is not being read for now.

}

func (p *epollDriver) start() {
	p.mu.Lock()
	p.events = p.wanted()
	err := p.loop.add(p, p.events)
	p.watched = err == nil
	p.mu.Unlock()
	if err != nil {
		p.end(err)
		p.release()
	}
}

// tryWrite ignores errors, because flush will get the same error and handle it.
func (p *epollDriver) tryWrite(op ws.OpCode, payload []byte) (n int) {
	if p.batched || len(payload) <= smallPayload && p.server.poller.batcher.add(p) {
		p.batched = true
		return 0
	}
	var space [ws.MaxHeaderSize + smallPayload]byte
	header := appendHeader(space[:0], op, len(payload))
	if len(payload) <= smallPayload {
		n, _ = rawSend(p.fd, append(header, payload...))
	} else {
		n, _ = rawSendBoth(p.fd, header, payload)
	}
	return n
}

func (p *epollDriver) wake() {
	if p.batched && p.waiting.len() > maxBatchedBytes {
		n, _ := rawSend(p.fd, p.waiting.bytes()) // If this fails, so will flush.
		p.waiting.pop(n)
	}
	events := p.wanted()
	if !p.watched || events == p.events {
		return
	}
	p.events = events
	if err := p.loop.control(unix.EPOLL_CTL_MOD, p.fd, events); err != nil {
		p.endLocked(err)
	}
}

// abort makes epoll report a hang-up, whatever the socket is watched for.
func (p *epollDriver) abort() {
	_ = unix.Shutdown(p.fd, unix.SHUT_RDWR) // This fails only if it has hung up already.
}

// wanted returns the events that the socket should be watched for.
func (p *epollDriver) wanted() (events uint32) {
	if !p.eof && !p.paused {
		events |= unix.EPOLLIN
	}
	if p.hasOutput() && !p.batched {
		events |= unix.EPOLLOUT
	}
	return events
}

// serve handles the socket's events, with at most one read and one write.
func (p *epollDriver) serve(events uint32, buf []byte, now time.Time) {
	const broken = unix.EPOLLHUP | unix.EPOLLERR
	eof := false
	if events&(unix.EPOLLIN|broken) != 0 {
		eof = p.read(buf, now)
	}

	p.mu.Lock()
	p.eof = p.eof || eof
	if events&(unix.EPOLLOUT|broken) != 0 && p.hasOutput() {
		p.flush()
	}
	if !p.ended {
		p.wake()
	}
	ended := p.ended
	p.mu.Unlock()

	if ended {
		p.release()
	}
}

func (p *epollDriver) read(buf []byte, now time.Time) (eof bool) {
	n, errno := rawReceive(p.fd, buf)
	switch {
	case n > 0:
		if pause := p.handleInput(buf[:n], now); pause > 0 {
			p.pauseReading(pause)
		}
	case errno == 0:
		p.endInput(io.EOF)
		return true
	case failed(errno):
		p.endInput(os.NewSyscallError("recvfrom", errno))
	}
	return false
}

// pauseReading stops reading for a time. It takes effect when serve next calls wake.
func (p *epollDriver) pauseReading(pause time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused = true
	time.AfterFunc(pause, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.paused = false
		if !p.ended {
			p.wake()
		}
	})
}

// flush writes what the socket will take. After the last byte of a closing connection, it closes
// the writing side.
func (p *epollDriver) flush() {
	if p.waiting.len() > 0 {
		n, errno := rawSend(p.fd, p.waiting.bytes())
		if failed(errno) {
			p.endOutputLocked(os.NewSyscallError("sendto", errno))
			return
		}
		p.waiting.pop(n)
	}
	if p.waiting.len() == 0 && p.closing.Load() {
		p.endOutputLocked(os.NewSyscallError("shutdown", unix.Shutdown(p.fd, unix.SHUT_WR)))
	}
}

func (p *epollDriver) release() {
	p.loop.remove(p)
	_ = unix.Close(p.fd) // Linux frees the descriptor even when this fails.
	p.finish()
}
