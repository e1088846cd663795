package store

import (
	"context"
	"runtime"
)

const maxWaiting = 1024 // writes in a queue, and so in one transaction

// Queue lines up the writes of a store that has one connection to make them on, so that all that wait together can share
// a transaction. J is how that store describes a write.
type Queue[J any] struct {
	waiting chan Write[J]
	closing <-chan struct{}
	stopped chan struct{}
	turn    chan struct{} // full while Run or a borrower has the connection
}

// Write is a job whose caller waits for one answer.
type Write[J any] struct {
	Job  J
	done chan error // has room for the answer
}

// Answer tells each of the writes how it went.
func Answer[J any](writes []Write[J], err error) {
	for _, w := range writes {
		w.done <- err
	}
}

// NewQueue makes a queue that lasts until closing is closed.
func NewQueue[J any](closing <-chan struct{}) *Queue[J] {
	return &Queue[J]{waiting: make(chan Write[J], maxWaiting), closing: closing, stopped: make(chan struct{}), turn: make(chan struct{}, 1)}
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

// Run gives commit all the writes that wait, in order, each time that there are any. commit must answer every one.
func (q *Queue[J]) Run(commit func([]Write[J])) {
	defer close(q.stopped)
	for !q.closed() {
		select {
		case <-q.closing:
		case first := <-q.waiting:
			runtime.Gosched() // on one core this would run straight after each sender, and sync for each
			q.turn <- struct{}{}
			batch := []Write[J]{first}
			for range len(q.waiting) {
				batch = append(batch, <-q.waiting)
			}
			commit(batch)
			<-q.turn
		}
	}
}

// Borrow keeps Run and other borrowers off the connection until GiveBack.
func (q *Queue[J]) Borrow(ctx context.Context) error {
	return send(ctx, q.closing, q.turn, struct{}{})
}

// GiveBack ends a Borrow that succeeded.
func (q *Queue[J]) GiveBack() { <-q.turn }

// Wait returns once the connection is idle for good. The store is closing.
func (q *Queue[J]) Wait() {
	<-q.stopped
	q.turn <- struct{}{}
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
