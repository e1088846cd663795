package messaging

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
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/wait"
)

// The limits of each listener.
const (
	listenerCalls   = 16   // How many calls run at once.
	listenerBacklog = 4096 // How many events may wait for a call.
	listenerTime    = 30 * time.Second
)

// Listener is game code that hears events outside their world. Its fields are hidden, since
// orrery.Listener shares them.
type Listener struct {
	goType reflect.Type
	call   func(ctx context.Context, from tick.WorldID, event any) error
}

// NewListener makes a listener whose call gets a pointer to each event of a type.
func NewListener(goType reflect.Type, call func(ctx context.Context, from tick.WorldID, event any) error) Listener {
	return Listener{goType, call}
}

// CheckListeners reports the listeners that could never be called.
func CheckListeners(game *rules.Game, listeners []Listener) error {
	var mistakes []error
	for i, l := range listeners {
		if l.call == nil {
			mistakes = append(mistakes, fmt.Errorf("listener %d has no function; make it with orrery.Listen", i))
		} else if err := game.Declares(rules.Event, l.goType); err != nil {
			mistakes = append(mistakes, fmt.Errorf("listener %d: %w", i, err))
		}
	}
	return errors.Join(mistakes...)
}

type deliveryKey struct{}

// DeliveryID returns, for a listener's context, the id of the durable event that it hears, or "".
func DeliveryID(ctx context.Context) string {
	id, _ := ctx.Value(deliveryKey{}).(string)
	return id
}

// listenerPool calls listeners. Each has a queue and workers of its own, so a slow one holds up no other.
type listenerPool struct {
	byType  map[reflect.Type][]queuedListener
	log     *logging.Log
	cancel  context.CancelFunc
	stop    chan struct{}
	workers sync.WaitGroup
	unheard atomic.Int64 // How many events are queued or being heard.
}

type queuedListener struct {
	Listener
	queue chan delivery
}

type delivery struct {
	from  tick.WorldID
	event any
}

func newListenerPool(listeners []Listener, log *logging.Log) *listenerPool {
	p := &listenerPool{byType: map[reflect.Type][]queuedListener{}, log: log, stop: make(chan struct{})}
	for _, l := range listeners {
		p.byType[l.goType] = append(p.byType[l.goType], queuedListener{l, make(chan delivery, listenerBacklog)})
	}
	return p
}

func (p *listenerPool) start() {
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel = cancel
	for _, listeners := range p.byType {
		for _, l := range listeners {
			for range listenerCalls {
				p.workers.Go(func() { p.work(ctx, l) })
			}
		}
	}
}

func (p *listenerPool) listens(goType reflect.Type) bool { return p.byType[goType] != nil }

// deliver queues a tick's events. It never waits.
func (p *listenerPool) deliver(from tick.WorldID, events []any) {
	for _, event := range events {
		goType := reflect.TypeOf(event).Elem()
		for _, l := range p.byType[goType] {
			select {
			case l.queue <- delivery{from, event}:
				p.unheard.Add(1)
			default:
				p.log.Limited(slog.LevelError, "listener is too far behind, and missed an event", goType.String(),
					"event", goType.String(), "world", from.String(), "waiting", listenerBacklog)
			}
		}
	}
}

func (p *listenerPool) close(ctx context.Context) (allHeard bool) {
	defer p.cancel()
	close(p.stop)
	err := wait.Detached(ctx, func() error {
		p.workers.Wait()
		return nil
	})
	return err == nil || p.unheard.Load() == 0
}

func (p *listenerPool) work(ctx context.Context, l queuedListener) {
	for ctx.Err() == nil {
		select {
		case d := <-l.queue:
			_ = p.call(ctx, l.Listener, d)
			p.unheard.Add(-1)
		case <-p.stop:
			if len(l.queue) == 0 {
				return
			}
		}
	}
}

// deliverStored calls each listener of a durable event, on the caller's goroutine, and reports whether
// all of them heard it.
func (p *listenerPool) deliverStored(ctx context.Context, post tick.Post) bool {
	ctx = context.WithValue(ctx, deliveryKey{}, post.ID)
	allHeard := true
	for _, l := range p.byType[reflect.TypeOf(post.Event).Elem()] {
		if !p.call(ctx, l.Listener, delivery{post.From, post.Event}) {
			allHeard = false
		}
	}
	return allHeard
}

func (p *listenerPool) call(ctx context.Context, l Listener, d delivery) (heard bool) {
	ctx, cancel := context.WithTimeout(ctx, listenerTime)
	defer cancel()
	name := l.goType.String()
	about := []any{"event", name, "world", d.from.String()}
	defer func() {
		if cause := recover(); cause != nil {
			about = append(about, "panic", cause, "stack", string(debug.Stack()))
			p.log.Limited(slog.LevelError, "listener panicked", name, about...)
		}
	}()
	if err := l.call(ctx, d.from, d.event); err != nil {
		p.log.Limited(slog.LevelError, "listener failed", name, append(about, "error", err)...)
		return false
	}
	return true
}
