package linksim

import (
	"container/heap"
	"net"
	"sync"
	"time"
)

// maxPackets is how many packets may be in flight in one direction. More are dropped.
const maxPackets = 1 << 15

type packet struct {
	bytes    []byte
	peer     net.Addr
	peerName string // The result of peer.String, for use as a map key.
	due      time.Time
}

// delayQueue delays and drops the packets of one direction of a UDP socket. Jitter bunches a peer's
// packets but keeps their order, as a router's queue does.
type delayQueue struct {
	mu       sync.Mutex
	random   randomizer
	inFlight packetHeap
	lastDue  map[string]time.Time // When each peer's newest packet in flight is due.

	wake    chan struct{} // Signals that a new packet is now the first one due.
	stopped chan struct{}
	done    chan struct{}
	once    sync.Once
}

func startDelayQueue(r randomizer, deliver func(packet)) *delayQueue {
	q := &delayQueue{
		random:  r,
		lastDue: map[string]time.Time{},
		wake:    make(chan struct{}, 1),
		stopped: make(chan struct{}),
		done:    make(chan struct{}),
	}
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
	timer := time.NewTimer(maxRoundTrip) // Any time will do until there is a packet.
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

// deliverDue delivers the packets that are due by a time. It returns when the next one is due, or
// zero if there is none.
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

// packetHeap orders packets by when they are due, soonest first.
type packetHeap []packet

func (h packetHeap) Len() int           { return len(h) }
func (h packetHeap) Less(i, j int) bool { return h[i].due.Before(h[j].due) }
func (h packetHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *packetHeap) Push(pkt any)      { *h = append(*h, pkt.(packet)) }

func (h *packetHeap) Pop() any {
	last := len(*h) - 1
	pkt := (*h)[last]
	(*h)[last] = packet{}
	*h = (*h)[:last]
	return pkt
}
