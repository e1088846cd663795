package transport

import (
	"sync"
	"sync/atomic"
	"time"
)

const maxBatchDelay = 2 * time.Millisecond

// batcher sends to many sockets in one io_uring system call during a burst, which takes a sixth off
// the cost of each send. It does nothing where io_uring is unavailable, as under Docker's default
// profile.
type batcher struct {
	bursts   atomic.Int32 // How many bursts are in progress.
	full     atomic.Bool  // The current batch has no room left.
	disabled atomic.Bool  // The kernel refused io_uring, or the server has stopped.

	mu    sync.Mutex // Taken while a conn's lock is held.
	batch batch      // The batch that is being filled.
	idle  []batch    // Empty batches for reuse, each with its ring.
	// timer flushes the batch if the burst is held up. It is nil until the first batch is opened.
	timer *time.Timer
}

// batch is a set of sockets with bytes to send. A socket is in at most one batch, so two batches
// never wait for each other's locks.
type batch struct {
	sockets []*epollDriver
	ring    *ring
}

func (g *batcher) begin() { g.bursts.Add(1) }

func (g *batcher) end() {
	g.bursts.Add(-1)
	g.flush()
}

// add puts a socket in the current batch. If it returns false, the caller must send the bytes
// itself.
func (g *batcher) add(p *epollDriver) bool {
	if g.bursts.Load() == 0 || g.disabled.Load() {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.batch.sockets) == ringSize || g.batch.ring == nil && !g.open() {
		return false
	}
	g.batch.sockets = append(g.batch.sockets, p)
	if len(g.batch.sockets) == ringSize {
		g.full.Store(true)
	}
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
		g.disabled.Store(g.timer == nil)
		return false
	}
	if g.timer == nil {
		g.timer = time.AfterFunc(maxBatchDelay, g.flush)
	} else {
		g.timer.Reset(maxBatchDelay)
	}
	return true
}

func (g *batcher) flushIfFull() {
	if g.full.Load() {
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
	g.full.Store(false)
	g.timer.Stop()
	g.mu.Unlock()

	ok := b.send()
	clear(b.sockets)

	g.mu.Lock()
	defer g.mu.Unlock()
	if !ok || g.disabled.Load() {
		g.disabled.Store(true)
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
		p.batched = false
		if !p.ended {
			p.wake()
		}
		p.mu.Unlock()
	}
	return ok
}

// stop releases the rings. No sockets may be left.
func (g *batcher) stop() {
	g.disabled.Store(true)
	g.flush()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, b := range g.idle {
		b.ring.close()
	}
	g.idle = nil
}
