// Package messaging carries what passes between worlds, and between a world and the program around it:
// posts, requests with their replies, and events for listeners.
package messaging

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/storage/store"
)

// Peers is what messaging needs of the other nodes.
type Peers interface {
	// HasPeers reports whether worlds and players may be on other nodes.
	HasPeers() bool
	// CheckExists refuses the name of a match or a private world that no node has.
	CheckExists(ctx context.Context, id tick.WorldID) error
	// NotifyStored tells the other nodes that the store has posts for a player or for the listeners.
	NotifyStored(to tick.Address)
	// ForwardRequest puts a request to a world on another node. The event is a pointer.
	ForwardRequest(ctx context.Context, node store.NodeID, to tick.WorldID, event any, sent tick.Moment) (Answer, error)
}

// Outside is the program around the worlds, which listens to their events and answers their requests.
// None of its methods may wait.
type Outside interface {
	// Listens reports whether a type of event has a listener.
	Listens(event reflect.Type) bool
	// Deliver takes a tick's plain events, by pointer.
	Deliver(from tick.WorldID, events []any)
	// NotifyStored says that the store has durable events.
	NotifyStored()
	// Answer works on a request for at most a time, and calls done once, unless that time runs out.
	Answer(from tick.WorldID, request any, timeout time.Duration, done func(reply any, err error))
}

// Config is what a router is made from.
type Config struct {
	*env.Env
	Rooms   *room.Host
	Peers   Peers
	Outside Outside
	// OnPost is shown each post that leaves a world for a world or a player, if it is not nil.
	OnPost func(post tick.Post)
}

// Router takes posts and requests to the worlds that they are for, and opens those if need be. It is
// the room.Messenger of a server.
type Router struct {
	Config
	questions questions
	serving   atomic.Int32 // How many of the worlds' requests are being worked on.

	returned, parked, dropped atomic.Int64 // How many stored posts could not be delivered.
	trimmer                   parkedTrimmer

	mu      sync.Mutex
	overdue map[tick.WorldID]time.Time // When to try again to open each world for its posts.
}

// NewRouter makes a router.
func NewRouter(config Config) *Router {
	return &Router{Config: config, overdue: map[tick.WorldID]time.Time{}}
}

// Listened implements room.Messenger.
func (r *Router) Listened(event reflect.Type) bool { return r.Outside.Listens(event) }

// Publish implements room.Messenger.
func (r *Router) Publish(from *room.Room, out *tick.Out) {
	if len(out.Events) > 0 {
		r.Outside.Deliver(from.Run.ID, out.Events)
	}
	for _, post := range out.Posts {
		r.observe(post)
	}
	for _, request := range out.Requests {
		r.serve(from, request)
	}
	for _, reply := range out.Replies {
		r.takeReply(from, reply)
	}
}

func (r *Router) observe(post tick.Post) {
	_, enginesOwn := post.Event.(*world.Erasure)
	if r.OnPost != nil && post.To != (tick.Address{}) && !enginesOwn {
		r.OnPost(post)
	}
}

// offer opens a world if need be, and has add put something in its inbox, with the directory's lock
// held. add reports false if too much is waiting there.
func (r *Router) offer(to tick.WorldID, add func(*room.Room) bool) (err error) {
	r.Directory.Do(func() {
		run, refusal := r.Directory.OpenExisting(to)
		if refusal != nil {
			err = errors.New(refusal.Reason)
		} else if !add(r.Rooms.Of(run)) {
			err = errors.New("too many posts are waiting for " + run.ID.String())
		}
	})
	return err
}
