package messaging

import (
	"context"
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/env"
)

// Program is the Outside of a real server: the listeners and answerers of the game's program.
type Program struct {
	env       *env.Env
	answerers []Answerer
	listeners *listenerPool
	outbox    *outbox
}

// NewProgram takes listeners and answerers that have been checked. leads reports whether this node is
// the one that delivers durable events.
func NewProgram(e *env.Env, listeners []Listener, answerers []Answerer, leads func() bool) *Program {
	p := &Program{env: e, answerers: answerers, listeners: newListenerPool(listeners, e.Log)}
	p.outbox = newOutbox(e, p.listeners, leads)
	return p
}

// Start starts the goroutines that call listeners. They run until Close.
func (p *Program) Start() {
	p.listeners.start()
	go p.outbox.run()
}

// Listens implements Outside.
func (p *Program) Listens(event reflect.Type) bool { return p.listeners.listens(event) }

// Deliver implements Outside.
func (p *Program) Deliver(from tick.WorldID, events []any) { p.listeners.deliver(from, events) }

// NotifyStored implements Outside.
func (p *Program) NotifyStored() { p.outbox.stored.Notify() }

// Rewind has the durable events after a Seq looked at again. In a cluster, they are not committed in
// order of Seq.
func (p *Program) Rewind(ctx context.Context, after int64) { p.outbox.rewind(ctx, after) }

// Unheard counts the plain events that are queued or being heard.
func (p *Program) Unheard() int { return int(p.listeners.unheard.Load()) }

// FinishDurable waits until the durable events in the store have been tried, or the shutdown is out of
// time. The rest wait for the next start.
func (p *Program) FinishDurable() { p.outbox.close() }

// Close waits for the queued plain events to be heard, until ctx ends, and reports whether they were.
func (p *Program) Close(ctx context.Context) bool { return p.listeners.close(ctx) }
