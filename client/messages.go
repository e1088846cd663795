package client

import (
	"reflect"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/sim"
)

// maxUnhandled is how many messages are kept for handlers that may be added later. The messages
// that arrive on joining are all kept, and do not count.
const maxUnhandled = 256

// handlers holds the functions given to OnMessage, and the messages that have none yet.
type handlers struct {
	mu        sync.Mutex // Held during calls, which keeps them in order.
	byType    map[reflect.Type][]func(replica.ReliableMessage)
	onJoining []replica.ReliableMessage // Messages that arrived before Connect returned.
	unhandled []replica.ReliableMessage // Later messages that had no handler, oldest first.
}

// OnMessage calls fn with each message of type T, in order. from is the entity that the message was
// sent near, or 0.
//
// The first handler for a type also receives earlier messages of that type. These are the ones that
// arrived while the player was joining, and any among the last 256 messages that had no handler.
//
// No update is read while fn runs, so fn must not wait for a command. It must not call OnMessage
// either. OnMessage panics if the game does not declare T as a message.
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
