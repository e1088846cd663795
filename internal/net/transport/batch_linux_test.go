package transport

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/gobwas/ws"
	"golang.org/x/sys/unix"
)

func needRing(t *testing.T) {
	r, err := newRing()
	if err != nil {
		t.Skipf("*** SKIPPED: %v ***", err)
	}
	r.close()
}

func (r *rig) crowd(size int) (clients []*raw, peers []*peer) {
	for range size {
		client, p := r.dial()
		clients, peers = append(clients, client), append(peers, p)
	}
	return clients, peers
}

// newBatchingRig makes a rig that has one batcher, however many processors there are.
func newBatchingRig(t *testing.T, driver string, options Options) (*rig, *batcher) {
	needRing(t)
	r := newRig(t, driver, options)
	bs := &r.poller.batchers
	bs.all = bs.list()[:1]
	return r, bs.all[0]
}

// holdTimer opens a batch whose timer will not flush it.
func (g *batcher) holdTimer() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open()
	g.timer.Stop()
}

func TestBurstsMessagesWaitForAFullBatchOrTheEnd(t *testing.T) {
	r, g := newBatchingRig(t, "epoll", Options{})
	clients, peers := r.crowd(ringSize)
	for _, count := range []int{ringSize, 3} {
		r.BeginBurst()
		g.holdTimer()
		for i, p := range peers[:count] {
			if i > 0 && peers[0].Backlog() == 0 {
				t.Fatalf("the first of %d was sent before number %d", count, i)
			}
			p.Send(pattern(i, 1+i))
		}
		if count < ringSize {
			r.EndBurst()
		}
		for i, p := range peers[:count] {
			if p.Backlog() != 0 {
				t.Fatalf("number %d of %d is still waiting", i, count)
			}
			clients[i].want(ws.OpBinary, pattern(i, 1+i))
		}
	}
}

func TestOverlappingBurstsKeepEachSendersOrderThroughFullSocketsAndCloses(t *testing.T) {
	for _, driver := range []string{"epoll", "epoll+tls"} {
		t.Run(driver, func(t *testing.T) { overlapBursts(t, driver) })
	}
}

func overlapBursts(t *testing.T, driver string) {
	const senders, each = 3, 300 // more than the kernel's buffers hold
	r := newRig(t, driver, Options{MaxBacklog: 16 << 20})
	clients, peers := r.crowd(ringSize + 6)
	var wg sync.WaitGroup
	for sender := range senders {
		wg.Go(func() {
			for i := range each {
				r.BeginBurst()
				for _, p := range peers {
					p.Send(fmt.Appendf(nil, "%d%0400d", sender, i))
				}
				r.EndBurst()
			}
		})
	}
	must(t, clients[0].Close())
	wg.Wait()
	for _, client := range clients[1:] {
		var next [senders]int
		for range senders * each {
			_, got := client.read()
			sender := got[0] - '0'
			if string(got) != fmt.Sprintf("%d%0400d", sender, next[sender]) {
				t.Fatalf("message %d of sender %d is %s", next[sender], sender, got)
			}
			next[sender]++
		}
	}
}

func TestRingThatStopsWorkingLosesNothingAndIsGivenUp(t *testing.T) {
	r, g := newBatchingRig(t, "batched", Options{})
	client, p := r.dial()
	g.holdTimer()
	must(t, unix.Dup3(unix.Stdin, g.batch.ring.fd, unix.O_CLOEXEC))
	p.Send([]byte("first"))
	g.flush()
	client.want(ws.OpBinary, []byte("first"))
	until(t, "the loop has written it", func() bool { return p.Backlog() == 0 })
	p.Send([]byte("second"))
	if !g.disabled || p.Backlog() != 0 {
		t.Error("the next message was not sent at once")
	}
	client.want(ws.OpBinary, []byte("second"))
}

func TestBurstMakesNoBacklogForAClientThatKeepsUp(t *testing.T) {
	r, g := newBatchingRig(t, "batched", Options{MaxBacklog: 8 << 10})
	client, p := r.dial()
	g.holdTimer()
	sizes := []int{1, 10 << 10, 2}
	for _, size := range sizes {
		p.Send(pattern(size, size))
		if p.Backlog() > 4<<10 {
			t.Fatalf("%d bytes wait, though the kernel would take them", p.Backlog())
		}
	}
	g.flush()
	for _, size := range sizes {
		client.want(ws.OpBinary, pattern(size, size))
	}
}

func TestBurstThatIsHeldUpStillSendsEachBatch(t *testing.T) {
	needRing(t)
	client, p := newRig(t, "batched", Options{}).dial()
	for i := range 3 {
		p.Send(pattern(i, 10))
		client.want(ws.OpBinary, pattern(i, 10))
	}
}

func TestSendDoesNotWaitForABatcherThatIsInUse(t *testing.T) {
	needRing(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	r := newRig(t, "batched", Options{})
	client, p := r.dial()
	bs := &r.poller.batchers
	taken := bs.list()[0] // The next in turn is the other one.
	bs.local.Put(taken)
	taken.mu.Lock()
	defer taken.mu.Unlock()
	p.Send([]byte("hello"))
	client.want(ws.OpBinary, []byte("hello"))
}
