package transport

import (
	"io"
	"os"
	"time"

	"github.com/gobwas/ws"
	"golang.org/x/sys/unix"
)

const (
	// smallWrite is the most bytes that join a batch, or are copied into one piece. That costs less
	// than a vectored write.
	smallWrite = 512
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
	tls     *polledTLS // It is nil without TLS. With TLS, conn.waiting holds encrypted bytes.
	watched bool       // fd is in the loop's epoll.
	events  uint32     // The events that it is watched for.
	eof     bool       // The input has ended. epoll would report that for ever, so it is not watched.
	paused  bool       // The client is over its rate, and is not being read for now.
}

func (p *epollDriver) start() {
	// TLS may have read beyond the request, and epoll would never report those bytes.
	eof := p.tls != nil && p.decrypt(nil, make([]byte, smallWrite))
	p.mu.Lock()
	p.eof = eof
	p.events = p.wanted()
	err := p.loop.add(p, p.events)
	p.watched = err == nil
	p.mu.Unlock()
	if err != nil {
		p.end(err)
		p.release()
	}
}

func (p *epollDriver) writeFrame(op ws.OpCode, payload []byte) {
	var space [ws.MaxHeaderSize]byte
	header := appendHeader(space[:0], op, len(payload))
	if p.tls == nil {
		p.write(header, payload)
		return
	}
	p.tls.encrypt(header, payload)
	if op == ws.OpClose {
		p.tls.closeWrite()
	}
}

// writeRecord takes what TLS has encrypted.
func (p *epollDriver) writeRecord(record []byte) {
	if !p.outputDone {
		p.write(record, nil)
	}
}

// write sends two runs of bytes, now or with a batch, and queues what the socket does not take.
func (p *epollDriver) write(first, second []byte) {
	size := len(first) + len(second)
	sent := 0
	if p.batcher == nil && p.waiting.len() == 0 {
		if size <= smallWrite {
			p.batcher = p.server.poller.batchers.add(p)
		}
		if p.batcher == nil {
			sent = p.sendNow(first, second)
		}
	}
	if sent < size {
		p.waiting.push(first[min(sent, len(first)):])
		p.waiting.push(second[max(sent-len(first), 0):])
		p.wake()
	}
}

// sendNow ignores errors, because flush will get the same error and handle it.
func (p *epollDriver) sendNow(first, second []byte) (sent int) {
	switch {
	case len(second) == 0:
		sent, _ = rawSend(p.fd, first)
	case len(first)+len(second) <= smallWrite:
		var space [smallWrite]byte
		sent, _ = rawSend(p.fd, append(append(space[:0], first...), second...))
	default:
		sent, _ = rawSendBoth(p.fd, first, second)
	}
	return sent
}

func (p *epollDriver) wake() {
	if p.batcher != nil && p.waiting.len() > maxBatchedBytes {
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
	if p.hasOutput() && p.batcher == nil {
		events |= unix.EPOLLOUT
	}
	return events
}

// serve handles the socket's events, with at most one read and one write.
func (p *epollDriver) serve(events uint32, buffers *readBuffers, now time.Time) {
	const broken = unix.EPOLLHUP | unix.EPOLLERR
	eof := false
	if events&(unix.EPOLLIN|broken) != 0 {
		eof = p.read(buffers, now)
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

func (p *epollDriver) read(buffers *readBuffers, now time.Time) (eof bool) {
	n, errno := rawReceive(p.fd, buffers.received[:])
	switch {
	case n > 0:
		if p.tls != nil {
			eof = p.decrypt(buffers.received[:n], buffers.decrypted[:])
		} else {
			p.handleInput(buffers.received[:n])
		}
		if pause := p.pauseAfter(n, now); pause > 0 {
			p.pauseReading(pause)
		}
	case errno == 0:
		p.endInput(io.EOF)
		return true
	case failed(errno):
		p.endInput(os.NewSyscallError("recvfrom", errno))
	}
	return eof
}

// decrypt gives TLS the bytes that were received, and handles all that comes out. It reports
// whether TLS has ended the input.
func (p *epollDriver) decrypt(received, plain []byte) (eof bool) {
	p.tls.input = received // Only the goroutine that reads the socket uses this field.
	for {
		p.mu.Lock()
		before := p.waiting.len()
		n, err := p.tls.decrypt(plain)
		// TLS answers a request for new keys, so a client could fill the queue with answers.
		answered := p.waiting.len() > before
		if answered && before > p.maxBacklog {
			p.endLocked(ErrBacklog)
		}
		p.mu.Unlock()

		p.handleInput(plain[:n])
		if err != nil {
			p.endInput(err)
			return true
		}
		if n < len(plain) {
			return false
		}
	}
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
