package core

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

var errAlone = errors.New("this server is not in a cluster")

// Lone returns the Cluster of a server that is alone. It has every world and every seat, and nobody to
// ask or tell.
func Lone() Cluster { return &lone{} }

type lone struct {
	core       *Core
	unfinished []tick.WorldID // The worlds that the store says should be running.
	retained   []tick.WorldID // The secret worlds that the store keeps until the game closes them.

	// writing ends when the store turns out to have lost writes. The directory's lock guards these.
	writing     context.Context
	stopWriting context.CancelFunc
}

func (l *lone) Join(c *Core) error {
	l.core = c
	l.writing, l.stopWriting = context.WithCancel(c.Saving)
	return l.survey()
}

// survey asks the store which worlds are unfinished, and which it retains.
func (l *lone) survey() (err error) {
	c := l.core
	l.unfinished, err = c.Repository.Unfinished(c.Serving)
	if err != nil {
		return err
	}
	l.retained, err = c.Repository.RetainedSecrets(c.Serving)
	return err
}

func (l *lone) Start(hooks Hooks) {
	l.openUnfinished()
	if replicated, ok := l.core.Store.(store.Replicated); ok {
		go l.reloadAfterLosses(replicated, hooks)
	}
}

// reloadAfterLosses starts again from the store whenever that has lost writes, until the shutdown.
// Every world goes back, since any may hold something that it was sent in a lost write.
func (l *lone) reloadAfterLosses(replicated store.Replicated, hooks Hooks) {
	c := l.core
	for {
		select {
		case <-replicated.Lost():
		case <-c.Saving.Done():
			return
		}
		if c.Serving.Err() != nil {
			c.Directory.Do(func() { l.stopWriting() }) // The shutdown's writes would be retried in vain.
			return
		}
		const message = "the database is not as this server left it, so all worlds are loaded again"
		c.Log.Limited(slog.LevelError, message, "")
		c.AbandonAll(store.ErrLostWrites, hooks, func() { l.stopWriting() })
		if !l.reopenStore(replicated) {
			return
		}
		c.Directory.Do(func() {
			if c.ShuttingDown() {
				return // The sessions that are left must not be stored.
			}
			l.writing, l.stopWriting = context.WithCancel(c.Saving)
			c.Restart()
		})
		hooks.RewindOutbox(c.Serving, 0)
		l.openUnfinished()
	}
}

// reopenStore waits until this build can use what the store now has. It returns false if the server
// shuts down first.
func (l *lone) reopenStore(replicated store.Replicated) bool {
	c := l.core
	try := func() error {
		replicated.AcceptLoss()
		if err := c.Repository.Reopen(c.Serving); err != nil {
			return err
		}
		return l.survey()
	}
	return wait.Retry(c.Serving, try, func(err error) bool {
		c.Log.Limited(slog.LevelError, "the database cannot be loaded again yet", "", "error", err)
		return true
	}) == nil
}

func (l *lone) openUnfinished() {
	l.core.Directory.Do(func() {
		for _, id := range l.retained {
			l.core.Directory.Worlds.SetRetained(id, true)
		}
	})
	l.retained = nil
	for _, id := range l.unfinished {
		l.core.Router.OpenForPosts(id)
	}
	l.unfinished = nil
}

func (l *lone) WriteContext() context.Context { return l.writing }

func (l *lone) NewClaim(*room.Room) room.Claim { return loneClaim{l.writing} }

func (l *lone) WithSeat(_ context.Context, _ string, use func()) *wire.Goodbye {
	if err := l.unlessReloading(use); err != nil {
		return wire.NewGoodbye(wire.Busy, err.Error())
	}
	return nil
}

func (l *lone) Erase(_ context.Context, _ string, lockHere func()) (bool, error) {
	return false, l.unlessReloading(lockHere)
}

// unlessReloading calls use inside Directory.Do, unless the directory is about to forget its seats.
func (l *lone) unlessReloading(use func()) (err error) {
	l.core.Directory.Do(func() {
		if l.writing.Err() != nil && !l.core.ShuttingDown() {
			err = store.ErrLostWrites
			return
		}
		use()
	})
	return err
}

func (l *lone) Kick(_ context.Context, _, _ string, kickHere func() bool) (seated bool, _ error) {
	l.core.Directory.Do(func() { seated = kickHere() })
	return seated, nil
}

// It is its own leader, and its own clock.

func (*lone) HasPeers() bool                   { return false }
func (*lone) Leads() bool                      { return true }
func (*lone) Date(machine time.Time) time.Time { return machine }

// It has no lease to keep, and no claim to give up.

func (*lone) Sweep(time.Time)          {}
func (*lone) Unready() error           { return nil }
func (*lone) Evacuate(context.Context) {}
func (*lone) Leave(context.Context)    {}
func (*lone) ReleaseSeat(string)       {}

func (*lone) LockAccount(context.Context, string) (func(), *wire.Goodbye) { return func() {}, nil }

// Nothing is anywhere else.

func (*lone) IsNodeOrigin(string) bool                             { return false }
func (*lone) NodeURLs() []string                                   { return nil }
func (*lone) Nodes() []NodeStatus                                  { return []NodeStatus{} }
func (*lone) PeerListings() []worlds.Listing                       { return nil }
func (*lone) RunsElsewhere(tick.WorldID) bool                      { return false }
func (*lone) PlaysElsewhere(context.Context, string) (bool, error) { return false, nil }
func (*lone) CheckExists(context.Context, tick.WorldID) error      { return nil }
func (*lone) SendToNewerBuild() *wire.Goodbye                      { return nil }
func (*lone) CollectOffers() map[store.NodeID][]matchmaking.Offer  { return nil }

func (*lone) PeerWorlds(console.WorldsQuery) (int64, map[int64]console.Worlds) { return 0, nil }

func (*lone) CheckParts(map[store.NodeID][]matchmaking.Part) map[store.NodeID][]tick.WorldID {
	return nil
}

// It has nobody to tell.

func (*lone) SaveElsewhere(context.Context, string) error    { return nil }
func (*lone) NotifyStored(tick.Address)                      {}
func (*lone) StartParts(map[store.NodeID][]matchmaking.Part) {}
func (*lone) AnnounceOnPeers(string) (clients, silent int)   { return 0, 0 }
func (*lone) ForgetOnPeers(string)                           {}
func (*lone) ReopenOnPeers(tick.WorldID)                     {}

// Nothing can go to another node.

func (*lone) Move(context.Context, tick.WorldID, store.NodeID) error { return errAlone }
func (*lone) Drain(context.Context) (int, error)                     { return 0, errAlone }

func (*lone) ForwardRequest(context.Context, store.NodeID, tick.WorldID, any, tick.Moment) (messaging.Answer, error) {
	return messaging.Answer{}, errAlone
}

func (*lone) HandOff(*players.HandOff, store.NodeID, []session.Socket) { panic(errAlone) }
func (*lone) CheckRoom(tick.WorldID, int, func(string))                { panic(errAlone) }

// loneClaim is the claim of a room on a lone server, which no other server can contest.
type loneClaim struct{ saving context.Context }

func (c loneClaim) Context() context.Context { return c.saving }

func (c loneClaim) LoadHeld(saves *repository.WorldSaves) (map[string]*tick.Character, error) {
	return saves.Held(c.saving)
}

func (loneClaim) Acquire() bool                          { return true }
func (loneClaim) PassOn() bool                           { return false }
func (loneClaim) DropForeign(map[string]*tick.Character) {}
func (loneClaim) AwaitMove(int, time.Duration) bool      { return true }
func (loneClaim) Release(players.Ending)                 {}

// RecallRetained has nothing to do, since a lone server's table of worlds knows which are retained.
func (*lone) RecallRetained(context.Context, string) {}
