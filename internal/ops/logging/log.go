// Package logging is a log for code that must not block. It also keeps a fault that repeats from
// flooding the log.
package logging

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The least time between two lines with the same message and subject.
	repeatInterval = 10 * time.Second
	maxQueued      = 1024
)

// Log writes lines on a goroutine of its own.
type Log struct {
	out     *slog.Logger
	queue   chan line
	began   time.Time
	topics  sync.Map     // This maps each topic to its *rateLimit.
	dropped atomic.Int64 // The lines lost to a full queue since the last one was written.
	stop    chan struct{}
	done    chan struct{}
}

type line struct {
	level   slog.Level
	message string
	args    []any
	repeats int64
}

// topic identifies the lines that are rate limited together.
type topic struct{ message, subject string }

// rateLimit is the state of one topic.
type rateLimit struct {
	quietUntil atomic.Int64 // The topic is silent until this duration after Log.began.
	skipped    atomic.Int64 // The lines left out since the topic's last line.
}

// New starts a log, which must be closed.
func New(out *slog.Logger) *Log {
	l := &Log{
		out:   out,
		began: time.Now(),
		queue: make(chan line, maxQueued),
		stop:  make(chan struct{}),
		done:  make(chan struct{}),
	}
	go l.run()
	return l
}

// NewUnlimited makes a log for a test. It writes every line at once, has no goroutine, and is not closed.
func NewUnlimited(out *slog.Logger) *Log { return &Log{out: out} }

// Limited logs a line, unless one with the same message and subject was logged recently. The next
// line that does get logged says how many were left out. Subjects must come from a small set, such
// as the names of systems. Limited never blocks.
func (l *Log) Limited(level slog.Level, message, subject string, args ...any) {
	if l.queue == nil {
		l.write(line{level: level, message: message, args: args})
		return
	}
	found, ok := l.topics.Load(topic{message, subject})
	if !ok {
		found, _ = l.topics.LoadOrStore(topic{message, subject}, &rateLimit{})
	}
	h, now := found.(*rateLimit), time.Since(l.began)
	quiet := h.quietUntil.Load()
	if int64(now) < quiet || !h.quietUntil.CompareAndSwap(quiet, int64(now+repeatInterval)) {
		h.skipped.Add(1)
		return
	}
	select {
	case l.queue <- line{level, message, args, h.skipped.Swap(0)}:
	default:
		h.quietUntil.Store(quiet)
		l.dropped.Add(1)
	}
}

// Each logs a line that is no repeat of any other, unless the queue is full. It never blocks.
func (l *Log) Each(level slog.Level, message string, args ...any) {
	next := line{level: level, message: message, args: args}
	if l.queue == nil {
		l.write(next)
		return
	}
	select {
	case l.queue <- next:
	default:
		l.dropped.Add(1)
	}
}

// Direct returns the underlying logger, for callers that may block.
func (l *Log) Direct() *slog.Logger { return l.out }

// Close writes the queued lines, but stops waiting for that when ctx ends.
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
