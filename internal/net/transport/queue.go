package transport

import "sync/atomic"

// queue holds the bytes that the kernel has not yet accepted. Its connection's lock guards
// everything but size.
type queue struct {
	buf  []byte
	head int          // buf[:head] has been written.
	size atomic.Int64 // Always len(buf) - head.
}

func (q *queue) len() int { return int(q.size.Load()) }

// bytes returns the queued bytes. They stay valid across push and clear, so they can be written
// without the lock.
func (q *queue) bytes() []byte { return q.buf[q.head:] }

func (q *queue) push(b []byte) {
	q.buf = append(q.buf, b...)
	q.size.Add(int64(len(b)))
}

func (q *queue) pop(n int) {
	q.head += n
	q.size.Add(int64(-n))
	switch {
	case q.head == len(q.buf) && cap(q.buf) > keepBuffer:
		q.clear()
	case q.head >= len(q.buf)-q.head: // Compact only when that copies no more than was written.
		q.buf = q.buf[:copy(q.buf, q.buf[q.head:])]
		q.head = 0
	}
}

func (q *queue) clear() {
	q.buf, q.head = nil, 0
	q.size.Store(0)
}
