package transport

import "sync/atomic"

// queue holds the bytes that the kernel has not taken. Its conn's lock guards all but size.
type queue struct {
	buf  []byte
	head int          // buf[:head] has been written
	size atomic.Int64 // len(buf) - head
}

func (q *queue) len() int { return int(q.size.Load()) }

// bytes stays valid across push and clear, so it can be written without the lock.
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
	case q.head >= len(q.buf)-q.head: // moves no more than was written since the last move
		q.buf = q.buf[:copy(q.buf, q.buf[q.head:])]
		q.head = 0
	}
}

func (q *queue) clear() {
	q.buf, q.head = nil, 0
	q.size.Store(0)
}
