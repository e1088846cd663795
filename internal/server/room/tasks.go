package room

import (
	"slices"
	"sync"
)

// taskQueue runs tasks one at a time, in order, on the host's executor. It has a goroutine only while
// it has a task. Its tasks wait until start is called.
type taskQueue struct {
	host *Host

	mu      sync.Mutex
	waiting []func()
	state   queueState
	closed  bool // It takes no more tasks.
}

type queueState uint8

const (
	queueHeld    queueState = iota // It has not been started.
	queueIdle                      // It has no task.
	queueRunning                   // A goroutine is working through its tasks.
)

func (q *taskQueue) start() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.state = queueIdle
	q.runIfIdle()
}

// add never waits. A task that comes after addLast is dropped.
func (q *taskQueue) add(task func()) { q.push(task, false) }

func (q *taskQueue) addLast(task func()) { q.push(task, true) }

func (q *taskQueue) push(task func(), last bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	q.closed = last
	q.waiting = append(q.waiting, task)
	q.runIfIdle()
}

func (q *taskQueue) runIfIdle() {
	if q.state != queueIdle || len(q.waiting) == 0 {
		return
	}
	q.state = queueRunning
	q.host.running.Add(1)
	q.host.Executor.Go(func() {
		defer q.host.running.Done()
		for task := q.next(); task != nil; task = q.next() {
			task()
		}
	})
}

func (q *taskQueue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.state = queueIdle
		return nil
	}
	task := q.waiting[0]
	q.waiting = slices.Delete(q.waiting, 0, 1)
	return task
}
