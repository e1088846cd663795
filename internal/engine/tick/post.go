package tick

// Address is where a post goes: to a player's character, or else a world, or else the server's listeners.
// It goes between nodes as JSON.
type Address struct {
	Player string  `json:"player,omitempty"`
	World  WorldID `json:"world,omitzero"`
}

// String returns a player's id, or a world's name such as meadow/0, or "" for the zero address.
func (a Address) String() string {
	if a.World.IsZero() {
		return a.Player
	}
	return a.World.String()
}

// Canonical returns the address without a world if it has a player, which is how it is stored.
func (a Address) Canonical() Address {
	if a.Player != "" {
		return Address{Player: a.Player}
	}
	return a
}

// The addresses under which the engine keeps posts for itself. No player's id starts with an underscore.
var (
	// Parked has the posts that could be neither handled nor returned, until an operator retries or drops them.
	Parked = Address{Player: "_parked"}
	// Suspects has a post for each call of game code that may be about to end the process.
	Suspects = Address{Player: "_suspects"}
)

// Envelope says where a stored post comes from, and what has become of it.
type Envelope struct {
	From   WorldID // The world that sent it, or zero if it came from outside.
	Sender string  // The player on whose behalf that world did, or "".

	// These two are set once it has been returned or parked.
	Addressee Address // Where it was first sent.
	Reason    string  // Why it did not arrive.
}

// Undelivered reports whether the post is on its way back, or parked.
func (e Envelope) Undelivered() bool { return e.Reason != "" }

// Post is an event on its way out of a world.
type Post struct {
	ID    string // unique for good; empty unless the post is stored
	To    Address
	Event any // a pointer
	Envelope
}

// Delivery is a post on its way into a world.
type Delivery struct {
	ID    string
	Seat  Seat // of the player that it is for, or 0
	Event any  // a pointer
	Envelope
}
