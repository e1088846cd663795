package players

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// In a cluster, a directory opens every world that it needs, and its driver may then find that another
// node has it. A transfer to that world goes as far as any other, and once its party is free it leaves
// as a hand-off. Nothing is reserved at the other end, so a world that has filled since the capacity
// check sends the party back, as a world that refuses them does.

// Peers is what a directory needs of the other nodes. Like a Driver, it neither blocks nor calls back
// before it returns.
type Peers interface {
	// HasPeers reports whether worlds and players may be on other nodes. If not, the other methods are
	// never called.
	HasPeers() bool
	// HandOff passes seats to a node, and their world too if that moves. It then closes the sockets,
	// and tells their clients to follow.
	HandOff(handOff *HandOff, to store.NodeID, sockets []session.Socket)
	// CheckRoom finds the node that has a world, and asks its Directory.CheckRoom about a party. It calls
	// answer inside Directory.Do with the refusal, or with "" if there is none or it cannot tell in time.
	CheckRoom(id tick.WorldID, size int, answer func(refusal string))
}

// Elsewhere takes the place of Opened and Ended, for a world that another node has.
func (d *Directory) Elsewhere(run *worlds.Run, holder store.NodeID) {
	w := d.occupancy[run]
	run.Holder = holder
	d.forget(w, worlds.Elsewhere)
	for _, t := range slices.Clone(w.transfers) {
		d.joinIfReady(t)
	}
}

// handOffParty sends a party that is free to the node that has its world.
func (d *Directory) handOffParty(t *transfer) {
	handOff := handOffOf(t)
	var sockets []session.Socket
	for _, s := range t.seats {
		if len(s.lockers) > 0 { // Whoever waits for the character does so on this node.
			s.transfer = nil
			d.release(s)
			continue
		}
		state := d.pack(s, &sockets)
		if place, isMatched := t.matched[s]; isMatched {
			state.Match = &place.Match
			state.Origin = place.origin
		}
		handOff.Seats = append(handOff.Seats, state)
	}
	t.seats = nil
	if len(handOff.Seats) > 0 {
		d.peers.HandOff(handOff, t.to.Holder, sockets)
	}
}

// Move gives a world its last tick here. Once that is saved or handed over, the world goes to a node
// with all who are in it. Move reports false if the world is not running.
func (d *Directory) Move(run *worlds.Run, to store.NodeID) bool {
	if run.State() != worlds.Running {
		return false
	}
	d.Worlds.Close(run)
	run.MovesTo = to
	if run.Kind.Unsaved {
		run.Inbox.Flush() // In its last tick, this asks an Unsaved world for its handover.
	}
	run.Inbox.Stop()
	return true
}

// handOffWorld follows the last save of a world that moves.
func (d *Directory) handOffWorld(w *occupancy) {
	handOff := &HandOff{World: w.ID, Moves: true, Encoded: w.Outgoing, Checkpoint: w.OutgoingCheckpoint}
	var sockets []session.Socket
	goesAlong := func(s *seat) bool { return s.inWorld() && len(s.lockers) == 0 }
	for _, s := range sortedWhere(w.seats, goesAlong) {
		delete(w.seats, s.number)
		d.withdraw(s)
		handOff.Seats = append(handOff.Seats, d.pack(s, &sockets))
	}
	d.peers.HandOff(handOff, w.MovesTo, sockets)
}

// pack takes a seat out of the directory. Its client hears nothing more, and its socket is added to
// those that are to be sent after it.
func (d *Directory) pack(s *seat, sockets *[]session.Socket) SeatState {
	state := SeatState{
		Player:         s.player,
		Account:        s.account,
		Client:         s.expected.session,
		Unreconciled:   s.saved != nil,
		Quit:           s.quit,
		Entered:        s.entered,
		Spectator:      s.spectator,
		LoginHash:      s.loginHash,
		Home:           s.home,
		Params:         s.login.params,
		AskedToWatch:   s.login.spectator,
		AskedLoginHash: s.login.hash,
	}
	if s.conn != nil {
		state.Client = s.clientID()
		*sockets = append(*sockets, s.conn.Socket)
		d.detach(s, nil)
	} else {
		state.Away = d.now().Sub(s.since)
	}
	state.Session = s.session.Serialize(d.game.Manifest.Messages)

	s.transfer = nil
	s.ticket = nil
	s.cancelRequests()
	d.transition(s, released)
	d.remove(s)
	return state
}
