package linksim

import (
	"container/heap"
	"net"
	"sync"
	"time"
)

const maxPackets = 1 << 15 // on one way; more are dropped

type packet struct {
	bytes    []byte
	peer     net.Addr
	peerName string // the peer's
	due      time.Time
}

// delayQueue is one direction of a UDP socket. Jitter bunches a peer's packets but keeps their order, as a router's queue does.
type delayQueue struct {
	mu       sync.Mutex
	random   randomizer
	inFlight packetHeap
	lastDue  map[string]time.Time // when each peer's newest packet is due, while it has one flying

	wake    chan struct{} // holds one token
	stopped chan struct{}
	done    chan struct{}
	once    sync.Once
}

func startDelayQueue(r randomizer, deliver func(packet)) *delayQueue {
	q := &delayQueue{random: r, lastDue: map[string]time.Time{}, wake: make(chan struct{}, 1), stopped: make(chan struct{}), done: make(chan struct{})}
	go q.run(deliver)
	return q
}

func (q *delayQueue) send(bytes []byte, peer net.Addr) {
	q.mu.Lock()
	defer q.mu.Unlock()
	pkt := packet{bytes, peer, peer.String(), time.Now().Add(q.random.delay())}
	if q.random.lost() || len(q.inFlight) >= maxPackets {
		return
	}
	if last := q.lastDue[pkt.peerName]; !pkt.due.After(last) {
		pkt.due = last.Add(1)
	}
	q.lastDue[pkt.peerName] = pkt.due
	heap.Push(&q.inFlight, pkt)
	if q.inFlight[0].due.Equal(pkt.due) {
		select {
		case q.wake <- struct{}{}:
		default:
		}
	}
}

func (q *delayQueue) run(deliver func(packet)) {
	defer close(q.done)
	timer := time.NewTimer(maxRoundTrip) // any time will do until there is a packet
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-q.wake:
		case <-q.stopped:
			q.deliverDue(time.Now().Add(2*maxRoundTrip), deliver)
			return
		}
		if next := q.deliverDue(time.Now(), deliver); !next.IsZero() {
			timer.Reset(time.Until(next))
		}
	}
}

// deliverDue delivers what is due by a time, and returns when the next is, if there is one.
func (q *delayQueue) deliverDue(by time.Time, deliver func(packet)) (next time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.inFlight) > 0 {
		if q.inFlight[0].due.After(by) {
			return q.inFlight[0].due
		}
		pkt := heap.Pop(&q.inFlight).(packet)
		if q.lastDue[pkt.peerName].Equal(pkt.due) {
			delete(q.lastDue, pkt.peerName)
		}
		q.mu.Unlock()
		deliver(pkt)
		q.mu.Lock()
	}
	return time.Time{}
}

func (q *delayQueue) stop() {
	q.once.Do(func() { close(q.stopped) })
	<-q.done
}

// packetHeap is a heap, soonest first.
type packetHeap []packet

func (h packetHeap) Len() int           { return len(h) }
func (h packetHeap) Less(i, j int) bool { return h[i].due.Before(h[j].due) }
func (h packetHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *packetHeap) Push(pkt any)      { *h = append(*h, pkt.(packet)) }

func (h *packetHeap) Pop() any {
	last := len(*h) - 1
	pkt := (*h)[last]
	(*h)[last], *h = packet{}, (*h)[:last]
	return pkt
}
