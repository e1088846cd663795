package store

import (
	"context"
	"runtime"
)

// maxWaiting is the most writes in a queue, and so in one transaction.
const maxWaiting = 1024

// Queue lines up the writes of a store that has one write connection, so that all the writes that
// are waiting can share a transaction. J is the type in which that store describes a write.
type Queue[J any] struct {
	waiting chan Write[J]
	closing <-chan struct{}
	stopped chan struct{} // Run closes this when it returns.
	// connLock is full while Run or a caller of Lock has the connection. It is a channel so that
	// the wait for it can be cancelled.
	connLock chan struct{}
}

// Write is a job whose caller waits for one answer.
type Write[J any] struct {
	Job  J
	done chan error // The channel is buffered, since the caller may have stopped waiting.
}

// Answer tells each of the writes how it went.
func Answer[J any](writes []Write[J], err error) {
	for _, w := range writes {
		w.done <- err
	}
}

// NewQueue makes a queue that lasts until closing is closed.
func NewQueue[J any](closing <-chan struct{}) *Queue[J] {
	return &Queue[J]{
		waiting:  make(chan Write[J], maxWaiting),
		closing:  closing,
		stopped:  make(chan struct{}),
		connLock: make(chan struct{}, 1),
	}
}

// Write queues a job, and waits for its answer. If ctx ends first, the job may still be done.
func (q *Queue[J]) Write(ctx context.Context, job J) error {
	w := Write[J]{job, make(chan error, 1)}
	if err := send(ctx, q.closing, q.waiting, w); err != nil {
		return err
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-q.stopped:
		if len(w.done) > 0 {
			return <-w.done
		}
		return ErrClosed
	}
}

// Run passes the waiting writes to commit, in order and in batches, until the store closes. commit
// must answer every write.
func (q *Queue[J]) Run(commit func([]Write[J])) {
	defer close(q.stopped)
	for !q.closed() {
		select {
		case <-q.closing:
		case first := <-q.waiting:
			// Let other senders join the batch. On one core this goroutine would otherwise run
			// straight after each sender, and sync the disk once for each.
			runtime.Gosched()
			q.connLock <- struct{}{}
			batch := []Write[J]{first}
			for range len(q.waiting) {
				batch = append(batch, <-q.waiting)
			}
			commit(batch)
			<-q.connLock
		}
	}
}

// Lock gives the caller sole use of the connection until Unlock.
func (q *Queue[J]) Lock(ctx context.Context) error {
	return send(ctx, q.closing, q.connLock, struct{}{})
}

// Unlock ends a Lock that succeeded.
func (q *Queue[J]) Unlock() { <-q.connLock }

// Wait is called when the store is closing. It returns once nothing will use the connection again.
func (q *Queue[J]) Wait() {
	<-q.stopped
	q.connLock <- struct{}{}
}

func (q *Queue[J]) closed() bool {
	select {
	case <-q.closing:
		return true
	default:
		return false
	}
}

func send[T any](ctx context.Context, closing <-chan struct{}, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-closing:
		return ErrClosed
	}
}
