package node

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
)

// operator is the node as its console sees it.
type operator struct{ *Node }

func (n operator) Census() metrics.Census { return n.takeCensus() }

func (n operator) Players() (players []console.Player) {
	for _, o := range n.occupants() {
		p := console.Player{ID: o.Player, Account: o.Account, Entity: o.Entity, Spectator: o.Spectator, Connected: o.Socket != nil}
		if o.World != (tick.WorldID{}) {
			p.World = o.World.String()
		}
		if c, ok := o.Socket.(*connection); ok && c.from.IsValid() {
			p.Address = c.from.String()
		}
		players = append(players, p)
	}
	return players
}

func (n *Node) occupants() (occupants []players.Occupant) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for o := range n.directory.Occupants {
		occupants = append(occupants, o)
	}
	return occupants
}

func (n operator) Date() time.Time { return n.date() }

func (n operator) Clustered() bool { return n.cluster != nil }

func (n operator) Kick(ctx context.Context, id, reason string) (bool, error) {
	player, err := n.playerOf(ctx, id)
	if err != nil {
		return false, err
	}
	if n.cluster != nil {
		return n.cluster.kick(ctx, player, reason)
	}
	return n.kick(player, reason), nil
}

// kick ends a player's seat on this node, and reports whether they had one. It is called after a ban has been stored.
func (n *Node) kick(player, reason string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.kickLocked(player, reason)
}

func (n *Node) kickLocked(player, reason string) bool {
	n.kicks.Add(1)
	if !n.directory.Seated(player) {
		return false
	}
	n.directory.Lock(player, wire.NewGoodbye(wire.Kicked, reason), func() {
		go n.locked(func() { n.directory.Unlock(player) })
	})
	return true
}

func (n operator) Announce(_ context.Context, to tick.WorldID, text string) (int, error) {
	if n.cluster != nil && to == (tick.WorldID{}) {
		return n.cluster.announce(text)
	}
	return n.announce(to, text), nil
}

// announce sends a text to this node's clients in a world, or to all of them, and counts them.
func (n *Node) announce(to tick.WorldID, text string) (clients int) {
	message := wire.Marshal(&wire.Announcement{Text: text})
	var audience []players.Socket
	n.locked(func() { audience = n.directory.Audience(to) })
	for _, socket := range audience {
		socket.Send(message)
	}
	return len(audience)
}

func (n operator) Failures() []console.Failure { return n.failures.list() }

// Reopen also tells the other nodes, since each counts a world's failures by itself.
func (n operator) Reopen(ctx context.Context, id tick.WorldID) (bool, error) {
	if err := n.unblockStart(ctx, id); err != nil {
		return false, err
	}
	if n.cluster != nil {
		n.cluster.tell(bus.Everyone, call{Verb: reopenWorld, To: id})
	}
	return n.reopen(id) || n.cluster != nil, nil
}

// reopen lets a world that this node has stopped run again, and reports whether it had stopped it.
func (n *Node) reopen(id tick.WorldID) (stopped bool) {
	n.locked(func() { stopped = n.directory.Forgive(id) })
	if stopped {
		n.summon(worldID(id))
	}
	return stopped
}

func (n operator) Parked(ctx context.Context) ([]tick.Post, int, error) {
	return n.archive.ParkedPosts(ctx)
}

func (n operator) Unpark(ctx context.Context, action tick.AdminAction, id string) error {
	err := outlast(ctx, func() error {
		if action == tick.Drop {
			return n.archive.DropParked(n.saving, id)
		}
		resent, err := n.archive.Resend(n.saving, id)
		n.dispatch(resent)
		return err
	})
	if errors.Is(err, repository.ErrNotParked) {
		return console.Refuse(http.StatusNotFound, "%v", err)
	}
	return err
}

func (n operator) World(id tick.WorldID) console.RunningWorld {
	n.mu.Lock()
	defer n.mu.Unlock()
	if w := n.directory.Running(id); w != nil {
		return watchedRoom{roomOf(w)}
	}
	return nil
}

// watchedRoom is a room as the console sees it.
type watchedRoom struct{ *room }

func (r watchedRoom) Look(ctx context.Context, look func(*world.World, *metrics.WorldMeter)) error {
	ctx, release := r.whileRunning(ctx)
	defer release()
	return r.runner.Look(ctx, func(w *world.World) { look(w, r.runner.Meter) })
}

func (r watchedRoom) Order(ctx context.Context, order tick.AdminOrder) (string, error) {
	ctx, release := r.whileRunning(ctx)
	defer release()
	return r.runner.Order(ctx, order)
}

func (r watchedRoom) whileRunning(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-r.ended:
		case <-r.gone:
		case <-ctx.Done():
		}
		cancel(console.Refuse(http.StatusNotFound, "the world has ended"))
	}()
	return ctx, func() { cancel(nil) }
}
