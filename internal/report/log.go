// Package report logs from places that must not wait, and keeps a fault that repeats from flooding the log.
package report

import (
	"context"
	"log/slog"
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
	dropped atomic.Int64
	stop    chan struct{}
	done    chan struct{}
}

type line struct {
	level slog.Level
	topic topic
	args  []any
}

type topic struct{ message, subject string }

// history is what has become of a topic's lines.
type history struct {
	written time.Time
	skipped int
}

// New starts a log, which must be closed.
func New(out *slog.Logger) *Log {
	l := &Log{out: out, queue: make(chan line, maxQueued), stop: make(chan struct{}), done: make(chan struct{})}
	go l.run()
	return l
}

// Limited logs a line unless one with the same message and subject was logged lately; the next one that is logged
// counts those left out. Subjects come from a small set, such as the names of systems. It never waits.
func (l *Log) Limited(level slog.Level, message, subject string, args ...any) {
	select {
	case l.queue <- line{level, topic{message, subject}, args}:
	default:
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
	histories := map[topic]history{}
	for {
		select {
		case next := <-l.queue:
			l.write(next, histories)
		case <-l.stop:
			for range len(l.queue) {
				l.write(<-l.queue, histories)
			}
			return
		}
	}
}

func (l *Log) write(next line, histories map[topic]history) {
	h, seen := histories[next.topic]
	if seen && time.Since(h.written) < quietTime {
		histories[next.topic] = history{h.written, h.skipped + 1}
		return
	}
	if h.skipped > 0 {
		next.args = append(next.args, "repeats", h.skipped)
	}
	if dropped := l.dropped.Swap(0); dropped > 0 {
		next.args = append(next.args, "linesLost", dropped)
	}
	histories[next.topic] = history{written: time.Now()}
	l.out.Log(context.Background(), next.level, next.topic.message, next.args...)
}
