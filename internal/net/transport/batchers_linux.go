package transport

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// batchers holds a batcher for each processor, so that goroutines which send at the same time share
// no lock. Its zero value is ready to use.
type batchers struct {
	bursts atomic.Int32 // How many bursts are in progress.

	once sync.Once
	all  []*batcher
	// local remembers which batcher each processor uses, since a sync.Pool has a slot for each. A
	// processor whose slot is empty is given the next batcher in turn.
	local sync.Pool
	turn  atomic.Uint32
}

func (bs *batchers) list() []*batcher {
	bs.once.Do(func() {
		for range runtime.GOMAXPROCS(0) {
			bs.all = append(bs.all, &batcher{})
		}
	})
	return bs.all
}

func (bs *batchers) begin() { bs.bursts.Add(1) }

// end flushes every batcher, since a goroutine may have sent from any processor.
func (bs *batchers) end() {
	bs.bursts.Add(-1)
	for _, g := range bs.list() {
		if g.size.Load() > 0 {
			g.flush()
		}
	}
}

// add puts a socket in a batch, and returns that batch's batcher. If it returns nil, the caller must
// send the bytes itself.
func (bs *batchers) add(p *epollDriver) *batcher {
	if bs.bursts.Load() == 0 {
		return nil
	}
	g, _ := bs.local.Get().(*batcher)
	// A batcher that is locked may have been given to another processor too, so this one moves on.
	if g == nil || !g.mu.TryLock() {
		all := bs.list()
		g = all[bs.turn.Add(1)%uint32(len(all))]
		g.mu.Lock()
	}
	added := g.addLocked(p)
	g.mu.Unlock()
	bs.local.Put(g)
	if !added {
		return nil
	}
	return g
}

// stop releases the rings. No sockets may be left.
func (bs *batchers) stop() {
	for _, g := range bs.list() {
		g.stop()
	}
}
