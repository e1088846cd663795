// Package scheduler keeps worlds running. A [Runner] feeds one world its inbox, hands what comes
// out to a [Publisher], and keeps that world's failures from reaching any other. An [Executor]
// decides when each runner gets its turn.
package scheduler

import "time"

// Executor supplies the clock and the goroutines on which worlds run. A server uses a [Pool], and a
// test of a game uses a [Manual].
type Executor interface {
	Now() time.Time
	// Go runs a task later. The task may wait for the store.
	Go(task func())
	// After runs a task after a delay. Its result cancels the task, and reports whether it did.
	After(delay time.Duration, task func()) (cancel func() bool)
	// Workers returns how many parts Parallel can run at once.
	Workers() int
	// Parallel calls do for each part, and returns when all have returned. If a part panics, so
	// does Parallel.
	Parallel(parts int, do func(part int))

	// tickClock is the clock that a runner reads in its turn.
	tickClock() time.Time
	// align returns the time near now from which a world's ticks are to be counted.
	align(now time.Time, period time.Duration) time.Time
	// start gives a runner its first turn.
	start(r *Runner)
	// wake gives a runner a turn as soon as possible.
	wake(r *Runner)
	// endTurn takes a runner back. If again is set, its next turn is when its next tick is due.
	endTurn(r *Runner, again bool)
}
