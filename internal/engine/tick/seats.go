package tick

import "strings"

// AccountOf returns the id of a player's account, given that of the one which is linked to them. A guest has none.
func AccountOf(player, linked string) string {
	if strings.HasPrefix(player, "account:") {
		return player
	}
	return linked
}

// Join asks for a player to be let in. There is room for them.
type Join struct {
	Seat      Seat
	Player    string
	Account   string // The account that is linked to Player, if there is one.
	Params    map[string]string
	Character *Character // nil for a player who has none yet
	Spectator bool
	Party     Seat    // joins that follow each other with the same Party, if it is not 0, are let in all or none
	HeldHere  bool    // the store says that this world holds the character, so it may never have left
	SkipAdmit bool    // the player was here a moment ago, and is not put to OnAdmit
	Home      WorldID // where SendHome leads
	Match     *Match  // if a queue sent them
}

// Match is how a player came out of a queue. It goes between nodes as JSON.
type Match struct {
	Queue string `json:"queue"`
	Mode  string `json:"mode,omitempty"`
	Party int    `json:"party"`
}

// ConnectionChange says that a player's client has come or gone.
type ConnectionChange struct {
	Seat       Seat
	Connected  bool
	Session    uint64 // names the client
	FirstEpoch uint64 // in which it was in this stay
	LoginHash  uint64 // a hash of what it asked for when it logged in
	Account    string // As in Join. A guest may be linked while they are in a world.
}

// Leave says that a player is to go, has gone, or was never let in.
type Leave struct {
	Seat  Seat
	Cause LeaveCause
	Text  string  // for the player
	To    WorldID // of one who travelled; zero if Route is to say
	Match *Match  // if a queue sends them
}

// LeaveCause is why a seat ended.
type LeaveCause uint8

// The causes. The first six are sim.LeaveReason's.
const (
	Quit LeaveCause = iota
	Dropped
	Kicked
	Closed
	Stopped
	Travelled
	Denied
	Unsaved // the world's saves are not going through
)

// Travel asks for a party to be moved to another world. The answer is their Leaves, or a Setback.
type Travel struct {
	Seats       []Seat
	To          WorldID
	AlreadyLeft bool // there was no need to ask, so they have left in this tick
}

// TransferFailure says that a party could not go where it was sent.
type TransferFailure struct {
	Seats  []Seat
	Reason string
}

// Ticket is a player's place in a queue, or says that they have none if Queue is empty.
type Ticket struct {
	Seat, Leader Seat
	Queue, Mode  string
	Rating       float64
	Waited       int64 // milliseconds
}

// Request is an event that wants a reply. Each side numbers its own.
type Request struct {
	ID      int64
	To      WorldID // a world, or zero for the server
	Timeout int64   // milliseconds
	Event   any     // a pointer
}

// Reply answers a request with an event, given by pointer, or an error.
type Reply struct {
	ID       int64
	Event    any
	Error    string
	TimedOut bool
}
