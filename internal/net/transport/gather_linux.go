package transport

import (
	"sync"
	"sync/atomic"
	"time"
)

const maxBatchDelay = 2 * time.Millisecond

// batcher lets the sockets that are sent something in a burst share a system call, which takes a sixth off the cost
// of each. Where there is no io_uring, as under Docker's default profile, it never gathers.
type batcher struct {
	bursts   atomic.Int32
	full     atomic.Bool // the batch is
	disabled atomic.Bool // by the kernel, or stopped

	mu    sync.Mutex  // is taken under a conn's
	batch batch       // being filled
	idle  []batch     // each with a ring
	timer *time.Timer // runs while the batch has a socket, in case the burst is held up; nil until there has been one
}

// batch is sockets with bytes waiting, each of which is in no other. So two batches never wait for each other's locks.
type batch struct {
	sockets []*epollDriver
	ring    *ring
}

func (g *batcher) begin() { g.bursts.Add(1) }

func (g *batcher) end() {
	g.bursts.Add(-1)
	g.flush()
}

// add reports whether a flush will send the socket's bytes.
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
		g.batch, g.idle = g.idle[last], g.idle[:last]
	} else if r, err := newRing(); err == nil {
		g.batch.ring = r
	} else {
		g.disabled.Store(g.timer == nil) // later, it is only for want of a descriptor or of memory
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

// flush is called with no conn's lock held.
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

// send leaves errors, and whatever a socket did not take, to the loop.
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

// stop comes when there are no sockets left.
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
