// Package players knows where every player is, and moves them: in from a login, between worlds, out
// again, and back after a drop or a restart.
//
// The [Directory] has one seat for each player. A seat is a state machine, and states.go has its
// states and the table of its transitions. A party on its way into a world is a transfer. The
// directory starts no goroutine and waits for nothing: it asks its [Driver] for all slow work, and is
// called back with the result.
package players

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// LoginTimeout is how long a client is kept waiting for a world.
const LoginTimeout = 10 * time.Second

// Driver does the slow work that a directory asks for. Its methods are called with the directory's
// lock held, so none may block, or call back before it returns.
type Driver interface {
	Now() time.Time
	// Secret returns upper-case letters and digits that nobody can guess.
	Secret() string
	// Load reads a player's character, and is answered by Directory.Loaded.
	Load(request Request)
	// Route asks the game where a player goes, and is answered by Directory.Routed.
	Route(request Request)
	// Open runs a world, once its previous run has ended. It gives the run an Inbox at once.
	// Directory.Opened comes before the first tick, and Directory.Ended after the last save.
	Open(run *worlds.Run)
	// ReportBug is told when the directory finds itself in a state that should not be possible.
	ReportBug(err error)
}

// Directory holds a server's seats and worlds. Unless a method says otherwise, it is to be called
// inside Do.
type Directory struct {
	Worlds *worlds.Table
	Budget session.Budget

	game   *rules.Game
	driver Driver
	peers  Peers

	mu        sync.Mutex
	seats     map[string]*seat        // By player.
	byConn    map[*session.Conn]*seat // The seats that have a client.
	lastSeat  tick.Seat               // The number that a seat was last given in a world.
	occupancy map[*worlds.Run]*occupancy
	loading   map[*occupancy]bool // The worlds that are being loaded.
	rewrites  rewrites
	queues    ticketQueue
	clock     clock
	gathering []*transfer // The matches that wait for their parts from other nodes.
	// farewells has the goodbyes that wait for clients on their way from another node, by player.
	farewells map[string]expectedClient
	// suspended has the serialized sessions of the seats that a shutdown has ended, by player.
	suspended map[string]string
}

// New makes an empty directory.
func New(game *rules.Game, driver Driver, peers Peers) *Directory {
	return &Directory{
		Worlds:    worlds.NewTable(game),
		game:      game,
		driver:    driver,
		peers:     peers,
		seats:     map[string]*seat{},
		byConn:    map[*session.Conn]*seat{},
		occupancy: map[*worlds.Run]*occupancy{},
		loading:   map[*occupancy]bool{},
		queues:    ticketQueue{began: driver.Now()},
		farewells: map[string]expectedClient{},
		suspended: map[string]string{},
	}
}

// Do runs a function with the directory's lock held. The function must not wait for anything.
func (d *Directory) Do(work func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	work()
}

// Sweep enforces time-outs, grace periods and lingering. It is called a few times a second.
func (d *Directory) Sweep() {
	now := d.now()
	for _, s := range sortedWhere(d.seats, (*seat).isWaiting) {
		d.sweepSeat(s, now)
	}
	d.Budget.Enforce(d.sessions)
	maps.DeleteFunc(d.farewells, func(_ string, e expectedClient) bool { return !now.Before(e.until) })
	d.sweepGathering()
	d.forgetRewrites(now)
	d.Worlds.Sweep(now)
}

func (d *Directory) sweepSeat(s *seat, now time.Time) {
	waited := now.Sub(s.since)
	if s.welcome != nil && s.welcome.hello.Epoch == 0 && waited >= session.Heartbeat {
		// A new client has next to nothing to resume, and would take more silence for a dead connection.
		s.sendWelcome()
	}
	if s.conn != nil && waited >= LoginTimeout {
		reason := "no world could take the player within " + LoginTimeout.String()
		d.Drop(s.conn, wire.NewGoodbye(wire.Busy, reason))
	}
	d.stopExpecting(s, now)
	d.evictIfDue(s)
}

func (d *Directory) sessions(yield func(string, *session.Session) bool) {
	for player, s := range d.seats {
		if !yield(player, &s.session) {
			return
		}
	}
}

// Stop begins a shutdown: no world is opened any more, and each has its last tick.
func (d *Directory) Stop() { d.Worlds.Stop() }

func (d *Directory) stopping() bool { return d.Worlds.Stopping() }

// Suspend returns the serialized sessions, by player, once a shutdown has ended every world and
// dropped every connection. The caller stores each with its character, for the next server.
func (d *Directory) Suspend() map[string]string {
	for _, s := range d.seats {
		d.suspend(s)
	}
	sessions := d.suspended
	d.suspended = map[string]string{}
	return sessions
}

func (d *Directory) suspend(s *seat) {
	if s.quit || s.login.spectator {
		return
	}
	if text := s.session.Serialize(d.game.Manifest.Messages); text != "" {
		d.suspended[s.player] = text
	}
}

// Restart undoes Stop, once every world has ended and every connection has been dropped. Whoever is
// left is forgotten.
func (d *Directory) Restart() {
	for _, s := range d.seats {
		s.cancelRequests()
		s.ticket = nil
	}
	clear(d.seats)
	clear(d.suspended)
	clear(d.farewells)
	d.rewrites = rewrites{}
	d.Worlds.Restart()
}

// sortedWhere returns some of a map's seats in the order of their keys, so that a test's run repeats
// exactly.
func sortedWhere[K cmp.Ordered](seats map[K]*seat, wanted func(*seat) bool) []*seat {
	var keys []K
	for key, s := range seats {
		if wanted(s) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	sorted := make([]*seat, len(keys))
	for i, key := range keys {
		sorted[i] = seats[key]
	}
	return sorted
}

func everySeat(*seat) bool { return true }
