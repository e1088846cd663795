package linksim

import (
	"container/heap"
	"net"
	"sync"
	"time"
)

const maxPackets = 1 << 15 // on one way; more are dropped

type packet struct {
	bytes []byte
	peer  net.Addr
	name  string // the peer's
	due   time.Time
}

// way is one direction of a UDP socket. Jitter bunches a peer's packets but keeps their order, as a router's queue does.
type way struct {
	mu     sync.Mutex
	dice   dice
	flying flight
	last   map[string]time.Time // when each peer's newest packet is due, while it has one flying

	sooner  chan struct{} // holds one token
	stopped chan struct{}
	done    chan struct{}
	once    sync.Once
}

func startWay(d dice, deliver func(packet)) *way {
	w := &way{dice: d, last: map[string]time.Time{}, sooner: make(chan struct{}, 1), stopped: make(chan struct{}), done: make(chan struct{})}
	go w.run(deliver)
	return w
}

func (w *way) send(bytes []byte, peer net.Addr) {
	w.mu.Lock()
	defer w.mu.Unlock()
	k := packet{bytes, peer, peer.String(), time.Now().Add(w.dice.delay())}
	if w.dice.lost() || len(w.flying) >= maxPackets {
		return
	}
	if last := w.last[k.name]; !k.due.After(last) {
		k.due = last.Add(1)
	}
	w.last[k.name] = k.due
	heap.Push(&w.flying, k)
	if w.flying[0].due.Equal(k.due) {
		select {
		case w.sooner <- struct{}{}:
		default:
		}
	}
}

func (w *way) run(deliver func(packet)) {
	defer close(w.done)
	timer := time.NewTimer(maxRoundTrip) // any time will do until there is a packet
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-w.sooner:
		case <-w.stopped:
			w.land(time.Now().Add(2*maxRoundTrip), deliver)
			return
		}
		if next := w.land(time.Now(), deliver); !next.IsZero() {
			timer.Reset(time.Until(next))
		}
	}
}

// land delivers what is due by a time, and returns when the next is, if there is one.
func (w *way) land(by time.Time, deliver func(packet)) (next time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.flying) > 0 {
		if w.flying[0].due.After(by) {
			return w.flying[0].due
		}
		k := heap.Pop(&w.flying).(packet)
		if w.last[k.name].Equal(k.due) {
			delete(w.last, k.name)
		}
		w.mu.Unlock()
		deliver(k)
		w.mu.Lock()
	}
	return time.Time{}
}

func (w *way) stop() {
	w.once.Do(func() { close(w.stopped) })
	<-w.done
}

// flight is a heap, soonest first.
type flight []packet

func (f flight) Len() int           { return len(f) }
func (f flight) Less(i, j int) bool { return f[i].due.Before(f[j].due) }
func (f flight) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *flight) Push(k any)        { *f = append(*f, k.(packet)) }

func (f *flight) Pop() any {
	last := len(*f) - 1
	k := (*f)[last]
	(*f)[last], *f = packet{}, (*f)[:last]
	return k
}
