package transport

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

const maxBatchDelay = 2 * time.Millisecond

// batcher sends to many sockets in one io_uring system call during a burst, which takes a sixth off
// the cost of each send. It does nothing where io_uring is unavailable, as under Docker's default
// profile.
type batcher struct {
	size atomic.Int32 // It is len(batch.sockets), for readers without the lock.

	mu       sync.Mutex // Taken while a conn's lock is held.
	disabled bool       // The kernel refused io_uring, or the server has stopped.
	batch    batch      // The batch that is being filled.
	idle     []batch    // Empty batches for reuse, each with its ring.
	// timer flushes the batch if the burst is held up. It is nil until the first batch is opened.
	timer *time.Timer

	_ cpu.CacheLinePad // Each batcher is written by another processor.
}

// batch is a set of sockets with bytes to send. A socket is in at most one batch, so two batches
// never wait for each other's locks.
type batch struct {
	sockets []*epollDriver
	ring    *ring
}

// addLocked puts a socket in the current batch, and reports whether it could.
func (g *batcher) addLocked(p *epollDriver) bool {
	if g.disabled || len(g.batch.sockets) == ringSize {
		return false
	}
	if g.batch.ring == nil && !g.open() {
		return false
	}
	g.batch.sockets = append(g.batch.sockets, p)
	g.size.Add(1)
	return true
}

// open starts a batch.
func (g *batcher) open() bool {
	if last := len(g.idle) - 1; last >= 0 {
		g.batch = g.idle[last]
		g.idle = g.idle[:last]
	} else if r, err := newRing(); err == nil {
		g.batch.ring = r
	} else {
		// If a ring has worked before, this is only a passing shortage of descriptors or memory.
		g.disabled = g.timer == nil
		return false
	}
	if g.timer == nil {
		g.timer = time.AfterFunc(maxBatchDelay, g.flush)
	} else {
		g.timer.Reset(maxBatchDelay)
	}
	return true
}

// flushIfFull may be called on a nil batcher. The caller must not hold any conn's lock.
func (g *batcher) flushIfFull() {
	if g != nil && g.size.Load() == ringSize {
		g.flush()
	}
}

// flush sends the current batch. The caller must not hold any conn's lock.
func (g *batcher) flush() {
	g.mu.Lock()
	b := g.batch
	if len(b.sockets) == 0 {
		g.mu.Unlock()
		return
	}
	g.batch = batch{}
	g.size.Store(0)
	g.timer.Stop()
	g.mu.Unlock()

	ok := b.send()
	clear(b.sockets)

	g.mu.Lock()
	defer g.mu.Unlock()
	if !ok || g.disabled {
		g.disabled = true
		b.ring.close()
	} else {
		g.idle = append(g.idle, batch{b.sockets[:0], b.ring})
	}
}

// send writes each socket's queue, and reports whether the ring still works. Socket errors and
// unsent bytes are left for the epoll loop.
func (b batch) send() (ok bool) {
	for i, p := range b.sockets {
		p.mu.Lock()
		if !p.ended && !p.outputDone && p.waiting.len() > 0 {
			b.ring.add(p.fd, p.waiting.bytes(), i)
		}
	}
	ok = b.ring.send(func(i, bytes int) { b.sockets[i].waiting.pop(bytes) })
	for _, p := range b.sockets {
		p.batcher = nil
		if !p.ended {
			p.wake()
		}
		p.mu.Unlock()
	}
	return ok
}

// stop releases the rings. No sockets may be left.
func (g *batcher) stop() {
	g.flush()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.disabled = true
	for _, b := range g.idle {
		b.ring.close()
	}
	g.idle = nil
}
