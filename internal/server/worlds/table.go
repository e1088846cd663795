// Package worlds keeps the table of the worlds that are open on one server: which run each is in, how
// full it is, and whether it keeps failing. It is a state machine with no goroutine and no clock.
// Package players owns the table, and guards it with the directory's lock.
package worlds

import (
	"fmt"
	"maps"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

const (
	maxRuns = 50_000
	// secretLength is how many random letters a match's or a private world's key has: 60 bits.
	secretLength = 12

	// A world that fails maxFailures times, each within failureMemory of the last, is stopped until
	// that time has passed. It would only fail again, and a stuck tick goes on using a core.
	maxFailures   = 3
	failureMemory = 5 * time.Minute
)

// Table holds the runs of one server.
type Table struct {
	// List is what clients are told of the worlds. It has a lock of its own.
	List List

	game     *rules.Game
	latest   map[tick.WorldID]*Run // The latest run of each world, until it has ended.
	bySecret map[string]*Run       // Those of them that have a secret key, by that key.
	count    int                   // How many runs have not ended, the latest or not.
	failures map[tick.WorldID]failures
	stopping bool
	// retained has, by key, the secret worlds that are not over when they stop running, since they
	// have taken a durable post. A node of a cluster asks the store instead.
	retained map[string]tick.WorldID
}

// failures are one world's recent ones.
type failures struct {
	count int
	last  time.Time
}

// NewTable makes an empty table.
func NewTable(game *rules.Game) *Table {
	return &Table{
		game:     game,
		latest:   map[tick.WorldID]*Run{},
		bySecret: map[string]*Run{},
		failures: map[tick.WorldID]failures{},
		retained: map[string]tick.WorldID{},
	}
}

// IsSecret reports whether a world is a match or a private world, whose key nobody can guess.
func IsSecret(id tick.WorldID) bool { return rules.IsSecret(id.Key) }

// SecretKey makes the key of a new match or private world from random upper-case letters and digits.
func SecretKey(prefix, random string) string { return prefix + random[:secretLength] }

// ShuttingDown is the goodbye of a shutdown.
func ShuttingDown() *wire.Goodbye {
	return wire.NewGoodbye(wire.Shutdown, "the server is shutting down")
}

// Latest returns a world's latest run, or nil if that has ended.
func (t *Table) Latest(id tick.WorldID) *Run { return t.latest[id] }

// WithSecretKey is Latest for a secret world whose kind is not known.
func (t *Table) WithSecretKey(key string) *Run { return t.bySecret[key] }

// SetRetained says whether the store keeps a secret world until the game closes it.
func (t *Table) SetRetained(id tick.WorldID, retained bool) {
	if retained {
		t.retained[id.Key] = id
	} else {
		delete(t.retained, id.Key)
	}
}

// Retained finds a world by its key, if SetRetained has said that the store keeps it.
func (t *Table) Retained(key string) (id tick.WorldID, found bool) {
	id, found = t.retained[key]
	return id, found
}

// Accepting returns a world's run if players may still be sent to it, and otherwise nil.
func (t *Table) Accepting(id tick.WorldID) *Run {
	if r := t.latest[id]; r != nil && r.Accepting() {
		return r
	}
	return nil
}

// Len counts the runs that have not ended.
func (t *Table) Len() int { return t.count }

// Open returns the run of a world that takes players, and adds one if there is none. The caller must
// give a new run its Inbox.
func (t *Table) Open(id tick.WorldID) (r *Run, isNew bool, refusal *wire.Goodbye) {
	kind, err := t.game.Kind(id.Kind)
	previous := t.latest[id]
	switch {
	case t.stopping:
		return nil, false, ShuttingDown()
	case err != nil:
		return nil, false, wire.NewGoodbye(wire.Denied, err.Error())
	case previous != nil && previous.Accepting():
		return previous, false, nil
	case t.FailedTooOften(id):
		const reason = "the world keeps failing, and has been stopped"
		return nil, false, &wire.Goodbye{Code: wire.Crashed, Reason: reason}
	case t.count >= maxRuns:
		reason := fmt.Sprintf("the server has its most worlds, %d", maxRuns)
		return nil, false, wire.NewGoodbye(wire.Busy, reason)
	}
	r = &Run{ID: id, Kind: kind, Previous: previous}
	t.latest[id] = r
	if IsSecret(id) {
		t.bySecret[id.Key] = r
		_, r.MustBeStored = t.retained[id.Key]
	}
	t.count++
	return r, true, nil
}

// Loaded follows the loading of a run's world.
func (t *Table) Loaded(r *Run, now time.Time) {
	r.emptied = now
	if r.state == Loading {
		r.state = Running
	}
}

// Reserve takes a place in a run.
func (t *Table) Reserve(r *Run, spectator bool) {
	*r.count(spectator)++
	t.relist(r)
}

// Vacate gives a place back.
func (t *Table) Vacate(r *Run, spectator bool, now time.Time) {
	*r.count(spectator)--
	r.emptied = now
	t.relist(r)
}

// SetLabel takes what a world wants to be listed as, or "" for not at all.
func (t *Table) SetLabel(r *Run, label string) {
	r.label = label
	t.List.update(r)
}

// Close lets nobody more into a run. Whoever asks for its world from now on gets a new run.
func (t *Table) Close(r *Run) {
	if r.Accepting() {
		t.setState(r, Closing)
	}
}

// Fail is Close for a run that has failed. If final is set, the world is stopped without waiting for
// it to fail again.
func (t *Table) Fail(r *Run, final bool, now time.Time) {
	t.setState(r, Failed)
	count := t.failures[r.ID].count + 1
	if final {
		count = maxFailures
	}
	t.failures[r.ID] = failures{count, now}
}

// Remove takes a run out of the table, and leaves it in the state Ended, Moved or Elsewhere.
func (t *Table) Remove(r *Run, state State) {
	t.setState(r, state)
	if t.latest[r.ID] == r {
		delete(t.latest, r.ID)
	}
	if t.bySecret[r.ID.Key] == r {
		delete(t.bySecret, r.ID.Key)
	}
	t.count--
}

func (t *Table) setState(r *Run, state State) {
	r.state = state
	t.relist(r)
}

func (t *Table) relist(r *Run) {
	if r.label != "" {
		t.List.update(r)
	}
}

// Sweep closes the worlds that have been empty for their kind's Linger, and forgets old failures.
func (t *Table) Sweep(now time.Time) {
	for _, r := range t.latest {
		empty := r.state == Running && r.players+r.spectators == 0
		if empty && !r.KeepOpen && now.Sub(r.emptied) >= r.Kind.Linger {
			t.Close(r) // This comes first, so that nobody is seated in a world on its way out.
			r.Inbox.StopDeserted()
		}
	}
	maps.DeleteFunc(t.failures, func(_ tick.WorldID, f failures) bool {
		return now.Sub(f.last) >= failureMemory
	})
}

// Stop gives each world its last tick, and opens none from now on.
func (t *Table) Stop() {
	t.stopping = true
	for _, r := range t.latest {
		t.Close(r)
		r.Inbox.Stop()
	}
}

// Stopping reports whether Stop has been called.
func (t *Table) Stopping() bool { return t.stopping }

// Restart undoes Stop, once every run has ended, and forgets all failures.
func (t *Table) Restart() {
	t.stopping = false
	clear(t.failures)
}

// FailedLately reports whether a world has failed in the last minutes, and so may be on its way back.
func (t *Table) FailedLately(id tick.WorldID) bool { return t.failures[id].count > 0 }

// FailedTooOften reports whether a world has failed too often to be opened again.
func (t *Table) FailedTooOften(id tick.WorldID) bool { return t.failures[id].count >= maxFailures }

// IsStopped reports whether a world has failed too often to be opened, and its last run has ended.
func (t *Table) IsStopped(id tick.WorldID) bool { return t.FailedTooOften(id) && t.latest[id] == nil }

// Stopped lists the worlds that are stopped, in no order.
func (t *Table) Stopped() (ids []tick.WorldID) {
	for id := range t.failures {
		if t.IsStopped(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// ClearFailures lets a world that has failed too often be opened again, and reports whether it had.
func (t *Table) ClearFailures(id tick.WorldID) bool {
	stopped := t.FailedTooOften(id)
	if stopped {
		delete(t.failures, id)
	}
	return stopped
}
