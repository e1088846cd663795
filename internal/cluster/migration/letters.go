package migration

import (
	"encoding/json"
	"time"

	"github.com/orrery/orrery/internal/cluster/claims"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

const letterVersion = 1

// Letter is what one node must be sure to tell another. It goes through the registry, as JSON.
type Letter struct {
	Version int              `json:"version"`
	Date    int64            `json:"date,omitempty"` // The sender's date, in Unix milliseconds.
	HandOff *players.HandOff `json:"parcel,omitempty"`
	Open    tick.WorldID     `json:"open,omitzero"`  // A world that the receiver is to run.
	Taken   tick.WorldID     `json:"taken,omitzero"` // A world that has come to the sender, and can be read.
	// WorldFollows says that a party is being sent back, and the world that it wanted is coming after it.
	WorldFollows bool `json:"yields,omitempty"`
}

// Encode gives the letter its version and its date.
func (l Letter) Encode(date time.Time) []byte {
	l.Version = letterVersion
	l.Date = date.UnixMilli()
	text, _ := json.Marshal(l)
	return text
}

// send mails a letter, with the claims on the seats and the world of its hand-off. It is called with the
// directory's lock held, and so is done, which may be nil.
func (m *Migrator) send(e *placement.Epoch, to store.NodeID, letter Letter, done func(store.Outcome)) {
	var keys []store.ClaimKey
	spareDraining := false
	if h := letter.HandOff; h != nil {
		for _, seat := range h.Seats {
			keys = append(keys, claims.Seat(seat.Player))
		}
		if h.Moves {
			keys = append(keys, h.World)
			spareDraining = h.Returned == "" // A node that is draining must still take back its own.
		}
	}
	e.Claims.Send(to, spareDraining, letter.Encode(m.Date()), keys, done)
	e.Flush()
}

// OpenOn has a node open a world for what the store has of it. The directory's lock is held.
func (m *Migrator) OpenOn(e *placement.Epoch, node store.NodeID, id tick.WorldID) {
	m.send(e, node, Letter{Open: id}, nil)
}

// HandOff implements players.Peers. The clients are told to follow only once the registry has passed
// their seats on.
func (m *Migrator) HandOff(h *players.HandOff, to store.NodeID, sockets []session.Socket) {
	e := m.placer.Epoch()
	var mv *move
	if h.Moves {
		mv = m.moves[h.World]
	}
	if m.holdBackIfTooLarge(h) {
		to = e.ID
		mv = nil // The move is settled when the hand-off comes back.
	}
	m.send(e, to, Letter{HandOff: h}, func(outcome store.Outcome) {
		// If the node has no address just now, the clients come back here, and wait for it.
		goodbye := wire.MovedTo(e.Roster.URL(outcome.Node))
		for _, socket := range sockets {
			socket.Close(goodbye)
		}
		if mv != nil {
			m.worldSent(e, mv, outcome.Node)
		}
	})
}
