package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/ops/logging"
)

// The limits of each listener.
const (
	listenerCalls   = 16   // at once
	listenerBacklog = 4096 // events that wait for a call
	listenerTime    = 30 * time.Second
)

// Listener is game code that hears events outside their world. Its fields are hidden, since orrery.Listener shares them.
type Listener struct {
	goType reflect.Type
	call   func(ctx context.Context, kind, key string, event any) error
}

// NewListener makes a listener whose call gets a pointer to each event of a type.
func NewListener(goType reflect.Type, call func(ctx context.Context, kind, key string, event any) error) Listener {
	return Listener{goType, call}
}

// Listeners delivers events. Each listener has a queue and workers of its own, so a slow one holds up no other.
type Listeners struct {
	all     []Listener
	byType  map[reflect.Type][]chan delivery
	log     *logging.Log
	cancel  context.CancelFunc
	stop    chan struct{}
	workers sync.WaitGroup
	unheard atomic.Int64 // deliveries that are queued or being heard
}

type delivery struct {
	kind, key string
	event     any
}

// CheckListeners reports the listeners that could never be called.
func CheckListeners(compiled *rules.Game, listeners []Listener) error {
	var mistakes []error
	for i, l := range listeners {
		if l.call == nil {
			mistakes = append(mistakes, fmt.Errorf("listener %d has no function; make it with orrery.Listen", i))
		} else if err := compiled.Declares(rules.Event, l.goType); err != nil {
			mistakes = append(mistakes, fmt.Errorf("listener %d: %w", i, err))
		}
	}
	return errors.Join(mistakes...)
}

// StartListeners starts the workers, which must be closed.
func StartListeners(listeners []Listener, log *logging.Log) *Listeners {
	ctx, cancel := context.WithCancel(context.Background())
	ls := &Listeners{all: listeners, byType: map[reflect.Type][]chan delivery{}, log: log, cancel: cancel, stop: make(chan struct{})}
	for _, l := range listeners {
		queue := make(chan delivery, listenerBacklog)
		ls.byType[l.goType] = append(ls.byType[l.goType], queue)
		for range listenerCalls {
			ls.workers.Go(func() { ls.work(ctx, l, queue) })
		}
	}
	return ls
}

// Hears reports whether a type of event has a listener.
func (ls *Listeners) Hears(goType reflect.Type) bool { return ls.byType[goType] != nil }

// Deliver queues a tick's events. It never waits.
func (ls *Listeners) Deliver(kind, key string, events []any) {
	for _, event := range events {
		goType := reflect.TypeOf(event).Elem()
		for _, queue := range ls.byType[goType] {
			select {
			case queue <- delivery{kind, key, event}:
				ls.unheard.Add(1)
			default:
				ls.log.Limited(slog.LevelError, "listener is too far behind, and missed an event", goType.String(),
					"event", goType.String(), "world", kind+"/"+key, "waiting", listenerBacklog)
			}
		}
	}
}

// Close waits for the queued events to be heard, until ctx ends, and reports whether they all were.
func (ls *Listeners) Close(ctx context.Context) bool {
	defer ls.cancel()
	close(ls.stop)
	done := make(chan struct{})
	go func() {
		ls.workers.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return ls.unheard.Load() == 0
	}
}

func (ls *Listeners) work(ctx context.Context, l Listener, queue chan delivery) {
	for ctx.Err() == nil {
		select {
		case d := <-queue:
			_ = ls.hear(ctx, l, d)
			ls.unheard.Add(-1)
		case <-ls.stop:
			if len(queue) == 0 {
				return
			}
		}
	}
}

type deliveryKey struct{}

// DeliveryID returns the id that HearStored gave a call, or "".
func DeliveryID(ctx context.Context) string {
	id, _ := ctx.Value(deliveryKey{}).(string)
	return id
}

// HearStored has each listener of a stored event hear it, on the caller's goroutine, and reports whether all did.
func (ls *Listeners) HearStored(ctx context.Context, id, kind, key string, event any) bool {
	all := true
	for _, l := range ls.all {
		if l.goType == reflect.TypeOf(event).Elem() {
			all = ls.hear(context.WithValue(ctx, deliveryKey{}, id), l, delivery{kind, key, event}) && all
		}
	}
	return all
}

func (ls *Listeners) hear(ctx context.Context, l Listener, d delivery) (heard bool) {
	ctx, cancel := context.WithTimeout(ctx, listenerTime)
	defer cancel()
	about := []any{"event", l.goType.String(), "world", d.kind + "/" + d.key}
	defer func() {
		if cause := recover(); cause != nil {
			ls.log.Limited(slog.LevelError, "listener panicked", l.goType.String(), append(about, "panic", cause, "stack", string(debug.Stack()))...)
		}
	}()
	if err := l.call(ctx, d.kind, d.key, d.event); err != nil {
		ls.log.Limited(slog.LevelError, "listener failed", l.goType.String(), append(about, "error", err)...)
		return false
	}
	return true
}
