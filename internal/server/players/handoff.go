package players

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxCopy is far more copies of a world than a cluster runs, and few enough to count up to.
const maxCopy = 1 << 20

// HandOff is seats on their way to another node: the party of a transfer, or all who are in a world
// that moves. Their characters are in the store. It goes as JSON, between builds that may differ,
// so its keys keep their spelling when a field is renamed.
type HandOff struct {
	World tick.WorldID `json:"world"`
	Seats []SeatState  `json:"travellers,omitempty"`
	// Returned is why the node that it was sent to could not take it.
	Returned string `json:"returned,omitempty"`

	// Moves says that the world itself comes.
	Moves bool `json:"moves,omitempty"`
	// Encoded is an Unsaved world that moves, with its characters as they are there. The receiver
	// decodes it into Handover.
	Encoded  json.RawMessage `json:"state,omitempty"`
	Handover *tick.Handover  `json:"-"`
	// Checkpoint is the exact state of a world that moves, unless that is too large. A receiver that
	// cannot use it opens the world from its save, or from Handover.
	Checkpoint []byte `json:"checkpoint,omitempty"`

	// The rest describe a transfer.
	Destination tick.WorldID `json:"run,omitzero"` // World, or the copy of it that was booked.
	Origin      tick.WorldID `json:"origin,omitzero"`
	Copy        int          `json:"copy,omitempty"`
	MatchSize   int          `json:"size,omitempty"`
	SecretIsNew bool         `json:"made,omitempty"`
	// Resent says that it has been to a build that could not read it, and that gave up the world.
	Resent bool `json:"again,omitempty"`
	// These four together give the transfer's reason.
	Entitled bool   `json:"forced,omitempty"`
	Routed   bool   `json:"routed,omitempty"`
	Held     bool   `json:"held,omitempty"`
	Failure  string `json:"setback,omitempty"`
}

// SeatState is a seat in a hand-off.
type SeatState struct {
	Player  string `json:"player"`
	Account string `json:"account,omitempty"`
	// Client is the session id of a client that has been sent after the seat, or 0.
	Client uint64 `json:"client,omitempty"`
	// Session is what session.Session.Serialize returned.
	Session string `json:"session,omitempty"`
	// Unreconciled says that the client has yet to be compared with what its character says.
	Unreconciled bool          `json:"stranger,omitempty"`
	Away         time.Duration `json:"away,omitempty"` // How long it has had no client.
	Quit         bool          `json:"quit,omitempty"`
	Entered      bool          `json:"entered,omitempty"`
	Spectator    bool          `json:"spectator,omitempty"`
	LoginHash    uint64        `json:"wish,omitempty"`
	Home         tick.WorldID  `json:"home,omitzero"`

	// These are what the client last asked for.
	Params         map[string]string `json:"params,omitempty"`
	AskedToWatch   bool              `json:"watches,omitempty"`
	AskedLoginHash uint64            `json:"wants,omitempty"`

	// These are set for a player who has been matched.
	Match  *tick.Match  `json:"match,omitempty"`
	Origin tick.WorldID `json:"origin,omitzero"`
}

// Check refuses a hand-off that no directory makes, and which Receive must not be given. A nil one passes.
func (h *HandOff) Check() error {
	switch {
	case h == nil:
		return nil
	case !h.Moves && len(h.Seats) == 0:
		return errors.New("its party is empty")
	case h.Copy > maxCopy:
		return fmt.Errorf("it is for copy %d of a world", h.Copy)
	}
	seen := map[string]bool{}
	for _, s := range h.Seats {
		if err := rules.CheckPlayer(s.Player); err != nil {
			return err
		}
		if seen[s.Player] {
			return fmt.Errorf("it has %q twice", s.Player)
		}
		seen[s.Player] = true
		if !h.Moves && s.Spectator != h.Seats[0].Spectator {
			return errors.New("its party has both players and spectators")
		}
	}
	return nil
}

// handOffOf describes a transfer, without its seats.
func handOffOf(t *transfer) *HandOff {
	return &HandOff{
		World:       t.wanted,
		Destination: t.to.ID,
		Origin:      t.origin,
		Copy:        t.copy,
		MatchSize:   t.matchSize,
		SecretIsNew: t.secret == secretNew,
		Resent:      t.resent,
		Entitled:    t.entitled(),
		Routed:      t.reason == forLogin,
		Held:        t.reason == forResume,
		Failure:     t.failure,
	}
}

// transfer is the reverse of handOffOf.
func (h *HandOff) transfer(now time.Time) *transfer {
	t := &transfer{
		reason:    h.reason(),
		wanted:    h.World,
		origin:    h.Origin,
		failure:   h.Failure,
		matched:   map[*seat]matchPlace{},
		matchSize: h.MatchSize,
		since:     now,
		firstCopy: h.Copy,
		resent:    h.Resent,
	}
	if h.SecretIsNew {
		t.secret = secretNew
	}
	return t
}

func (h *HandOff) reason() reason {
	switch {
	case h.Routed:
		return forLogin
	case !h.Entitled:
		return forTravel
	case h.Held:
		return forResume
	case h.Failure != "":
		return forReturn
	case !h.Origin.IsZero():
		return forHome
	}
	return forReopening
}
