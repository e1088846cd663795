package tick

import "strings"

// AccountOf returns the id of a player's account: the player's own id if that is an account's, and
// otherwise the linked account. A guest has none.
func AccountOf(player, linked string) string {
	if strings.HasPrefix(player, "account:") {
		return player
	}
	return linked
}

// Join asks the world to let a player in. The server has already checked that there is room.
type Join struct {
	Seat      Seat
	Player    string
	Account   string // The account that is linked to Player, if there is one.
	Params    map[string]string
	Character *Character // Character is nil for a player who has none yet.
	Spectator bool
	// Consecutive joins with the same non-zero Party are let in together or not at all.
	Party Seat
	// HeldHere means that the store lists this world as the character's holder, so the character
	// may never have left it.
	HeldHere bool
	// SkipAdmit means that the player was here a moment ago, so OnAdmit is not asked.
	SkipAdmit bool
	// Home is the world that SendHome sends the player to.
	Home WorldID
	// Match is set if a matchmaking queue sent the player.
	Match *Match
}

// Match says which matchmaking queue matched a player, in which mode and party. It goes between
// nodes as JSON.
type Match struct {
	Queue string `json:"queue"`
	Mode  string `json:"mode,omitempty"`
	Party int    `json:"party"`
}

// ConnectionChange says whether a player has a client now. It comes with each join, and whenever a client
// connects or disconnects, so it may repeat what the world knows.
type ConnectionChange struct {
	Seat       Seat
	Connected  bool
	Session    uint64 // The id of the client's session.
	FirstEpoch uint64 // The session's first epoch during this stay in the world.
	LoginHash  uint64 // A hash of what the client asked for when it logged in.
	Account    string // The account linked to the player. A guest may be linked while in a world.
}

// Leave ends a seat. In the inbox it tells the world to remove a player. In a tick's output it says
// that a player has left or was not let in.
type Leave struct {
	Seat  Seat
	Cause LeaveCause
	Text  string  // The reason that the player is shown.
	To    WorldID // The destination of a player who travels. If it is zero, Route decides.
	Match *Match  // Match is set if a matchmaking queue sends the player on.
}

// LeaveCause says why a seat ended.
type LeaveCause uint8

// The causes. The first six have the same values as those of sim.LeaveReason.
const (
	Quit LeaveCause = iota
	Dropped
	Kicked
	Closed
	Stopped
	Travelled
	Denied
	Unsaved // The world's saves are failing.
)

// Travel asks for a party to be moved to another world. The server answers with a Leave for each
// member, or with a TransferFailure.
type Travel struct {
	Seats       []Seat
	To          WorldID
	AlreadyLeft bool // The destination needs no capacity check, so the party left in this tick.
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
	Waited       int64 // The time spent in the queue, in milliseconds.
}

// Request is an event that expects a reply. The world and the server each number their own
// requests.
type Request struct {
	ID      int64
	To      WorldID // The world that is asked, or zero for the server.
	Timeout int64   // The time to wait for the reply, in milliseconds.
	Event   any     // A pointer to the event's struct.
	Sent    Moment
}

// Reply answers a Request, either with a pointer to an event or with an error.
type Reply struct {
	ID       int64
	Event    any
	Error    string
	TimedOut bool
	Sent     Moment
}
