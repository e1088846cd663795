// Package players knows where every player is, and moves them: in from a login, between worlds, out, and back after a drop
// or a restart. It is a state machine. It starts no goroutine and waits for nothing, so a server drives it under a
// lock, and a test on one thread.
package players

import (
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// Shell does the slow work that a directory asks for. None of its methods may block, or call back before it returns.
type Shell interface {
	Now() time.Time
	// Secret returns upper-case letters and digits that nobody can guess.
	Secret() string
	// Load reads a player's character, and is answered by Directory.Loaded.
	Load(errand Errand)
	// Route asks the game where a player goes, and is answered by Directory.Routed.
	Route(errand Errand)
	// Open runs a world, once the one that it follows has ended. It gives it an Inbox at once. Directory.Opened comes
	// before the first tick, and Directory.Ended after the last save.
	Open(w *World)
}

// Directory holds the seats and the worlds. One goroutine at a time uses it.
type Directory struct {
	Backlog Backlog

	rules  *rules.Game
	shell  Shell
	hellos atomic.Uint64

	seats    map[string]*seat // by player
	lastSeat tick.Seat
	tickets  []*ticket // as of the last Rounds oldest first, and then the newer; one that is not its seat's is void
	sorted   int       // how many of tickets the last Rounds left
	began    time.Time
	worlds   map[tick.WorldID]*World // the latest of each, until it has ended
	secret   map[string]*World       // those of them with a random key
	opening  map[*World]bool         // those that are being loaded
	running  int
	failures map[tick.WorldID]failures
	stopping bool
	matcher  match.Matcher     // only Round.Run uses it
	parked   map[string]string // the sessions of the seats that a shutdown has ended, by player

	// In a cluster.
	carrier   Carrier
	farewells map[string]expected  // by player
	offered   map[uint64][]*ticket // the parties of the last Offers, by their tickets' ids
	gathering []*journey
}

// New makes an empty directory.
func New(rules *rules.Game, shell Shell) *Directory {
	return &Directory{
		rules: rules, shell: shell, began: shell.Now(), seats: map[string]*seat{}, opening: map[*World]bool{}, parked: map[string]string{},
		worlds: map[tick.WorldID]*World{}, secret: map[string]*World{}, failures: map[tick.WorldID]failures{},
	}
}

// phase is how far a seat has got. It goes round in this order.
type phase uint8

const (
	loading  phase = iota // the character is being read
	routing               // Route is being asked
	reserved              // it has a place on a journey, which waits for its world or its party
	joining               // the world has been asked to take it
	present               // with a client, or in its grace
	leaving               // the world has been asked to let go
	saving                // it has, but that is not yet in the store
	locked                // the server itself has the character
)

// seat is the one record of a player who is anywhere. While it lasts, nobody else loads or writes their character.
type seat struct {
	player  string
	account string // The account that is linked to them, if there is one.
	session session
	phase   phase
	turn    uint64 // counts the errands, so that a late answer is known for one

	link     *Link
	expected expected
	greeting *greeting // until the link is the session's
	since    time.Time // when the client last came or went, or was last without a world
	quit     bool
	login    login
	wish     uint64 // the login's that brought them to where they are

	world     *World    // from joining to saving
	number    tick.Seat // likewise
	stay      *stay
	spectator bool
	entered   bool // they have been in a world
	journey   *journey
	sentTo    tick.WorldID // where the world that they are leaving was told that they go, if they are travelling
	match     *matched     // how they came to the last match that they were sent to
	back      tick.WorldID // the world that failed under them
	home      tick.WorldID
	ticket    *ticket

	character *tick.Character // as it is in the store
	recall    *resume.State   // until a client has had the use of it
	resumed   bool            // this stay is the one that recall speaks of
	goodbye   *wire.Goodbye   // to be said once their leaving is saved
	lockers   []func()
}

// Sweep takes the passing of time, a few times a second.
func (d *Directory) Sweep() {
	now := d.shell.Now()
	for _, s := range sortedWhere(d.seats, func(s *seat) bool { return s.link == nil || s.phase != present || s.world.failed }) {
		if s.greeting != nil && s.greeting.hello.Epoch == 0 && now.Sub(s.since) >= heartbeat {
			s.greet() // it has next to nothing to resume, and would take more silence for a dead line
		}
		if s.link != nil && now.Sub(s.since) >= PatienceTime {
			d.Drop(s.link, wire.NewGoodbye(wire.Busy, "no world could take the player within "+PatienceTime.String()), false)
		}
		d.stopExpecting(s, now)
		d.evictIfDue(s)
	}
	d.shedBacklog()
	d.sweepAbroad(now)
	d.sweepWorlds(now)
}

// Stop begins a shutdown: no world is opened any more, and each has its last tick.
func (d *Directory) Stop() {
	d.stopping = true
	for _, w := range d.worlds {
		w.shut = true
		w.Inbox.Stop()
	}
}

// ShuttingDown is the goodbye of a shutdown.
func ShuttingDown() *wire.Goodbye {
	return wire.NewGoodbye(wire.Shutdown, "the server is shutting down")
}

// Counts returns how many seats and worlds there are.
func (d *Directory) Counts() (seats, worlds int) { return len(d.seats), d.running }

// Holder returns the world that has a player's character in memory, or nil, and their seat there.
func (d *Directory) Holder(player string) (*World, tick.Seat) {
	if s := d.seats[player]; s != nil && !s.spectator {
		return s.world, s.number
	}
	return nil, 0
}

// Playing reports whether a player has a character in a world, or is on their way to having one.
func (d *Directory) Playing(player string) bool {
	s := d.seats[player]
	return s != nil && (!s.login.spectator || !s.spectator && s.world != nil)
}
