// Package logging logs from places that must not wait, and keeps a fault that repeats from flooding the log.
package logging

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	quietTime = 10 * time.Second // between two lines with the same message and subject
	maxQueued = 1024
)

// Log writes lines on a goroutine of its own.
type Log struct {
	out     *slog.Logger
	queue   chan line
	began   time.Time
	topics  sync.Map // of topic to *history
	dropped atomic.Int64
	stop    chan struct{}
	done    chan struct{}
}

type line struct {
	level   slog.Level
	message string
	args    []any
	repeats int64
}

type topic struct{ message, subject string }

// history is what has become of a topic's lines.
type history struct {
	quiet   atomic.Int64 // until this long after the log began
	skipped atomic.Int64
}

// New starts a log, which must be closed.
func New(out *slog.Logger) *Log {
	l := &Log{out: out, began: time.Now(), queue: make(chan line, maxQueued), stop: make(chan struct{}), done: make(chan struct{})}
	go l.run()
	return l
}

// Limited logs a line unless one with the same message and subject was logged lately; the next one that is logged
// counts those left out. Subjects come from a small set, such as the names of systems. It never waits.
func (l *Log) Limited(level slog.Level, message, subject string, args ...any) {
	found, ok := l.topics.Load(topic{message, subject})
	if !ok {
		found, _ = l.topics.LoadOrStore(topic{message, subject}, &history{})
	}
	h, now := found.(*history), time.Since(l.began)
	quiet := h.quiet.Load()
	if int64(now) < quiet || !h.quiet.CompareAndSwap(quiet, int64(now+quietTime)) {
		h.skipped.Add(1)
		return
	}
	select {
	case l.queue <- line{level, message, args, h.skipped.Swap(0)}:
	default:
		h.quiet.Store(quiet)
		l.dropped.Add(1)
	}
}

// Direct returns the logger underneath, for callers that may wait.
func (l *Log) Direct() *slog.Logger { return l.out }

// Close writes what is queued, until ctx ends.
func (l *Log) Close(ctx context.Context) {
	close(l.stop)
	select {
	case <-l.done:
	case <-ctx.Done():
	}
}

func (l *Log) run() {
	defer close(l.done)
	for {
		select {
		case next := <-l.queue:
			l.write(next)
		case <-l.stop:
			for range len(l.queue) {
				l.write(<-l.queue)
			}
			return
		}
	}
}

func (l *Log) write(next line) {
	if next.repeats > 0 {
		next.args = append(next.args, "repeats", next.repeats)
	}
	if dropped := l.dropped.Swap(0); dropped > 0 {
		next.args = append(next.args, "linesLost", dropped)
	}
	l.out.Log(context.Background(), next.level, next.message, next.args...)
}
