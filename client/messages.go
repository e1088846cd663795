package client

import (
	"reflect"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/sim"
)

// maxUnhandled is how many messages are kept for handlers that may yet be added, beside all that came on joining.
const maxUnhandled = 256

type handlers struct {
	mu        sync.Mutex // held during calls, which keeps them in order
	byType    map[reflect.Type][]func(replica.ReliableMessage)
	onJoining []replica.ReliableMessage // Those that came up to the first view, before there could be a handler.
	unhandled []replica.ReliableMessage // Later ones, oldest first.
}

// OnMessage calls fn with each message of type T, in order, and with the entity that it was sent near, or 0. The
// first handler for a type also gets those that came before it: all that came on joining, and any among the last 256
// since then that had no handler.
//
// Updates wait for fn, so it must not wait for a command, and must not call OnMessage. It panics if the game has
// no such message.
func OnMessage[T any](c *Client, fn func(from sim.Entity, message T)) {
	if err := c.rules.Declares(rules.Message, reflect.TypeFor[T]()); err != nil {
		panic(err)
	}
	h := &c.handlers
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byType == nil {
		h.byType = map[reflect.Type][]func(replica.ReliableMessage){}
	}
	call := func(n replica.ReliableMessage) { fn(sim.Entity(n.From), n.Value.(T)) }
	h.byType[reflect.TypeFor[T]()] = append(h.byType[reflect.TypeFor[T]()], call)
	handOver := func(n replica.ReliableMessage) bool {
		_, mine := n.Value.(T)
		if mine {
			call(n)
		}
		return mine
	}
	h.onJoining = slices.DeleteFunc(h.onJoining, handOver)
	h.unhandled = slices.DeleteFunc(h.unhandled, handOver)
}

func (h *handlers) deliver(n replica.ReliableMessage, joining bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if joining {
		h.onJoining = append(h.onJoining, n)
		return
	}
	calls := h.byType[reflect.TypeOf(n.Value)]
	if calls == nil {
		h.unhandled = append(h.unhandled[max(0, len(h.unhandled)+1-maxUnhandled):], n)
	}
	for _, call := range calls {
		call(n)
	}
}
