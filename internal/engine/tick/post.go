package tick

// Address is where a post goes: to a player's character if Player is set, otherwise to World if
// that is set, and otherwise to the server's listeners. It goes between nodes as JSON.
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

// Canonical returns the address as it is stored: without a world if it has a player.
func (a Address) Canonical() Address {
	if a.Player != "" {
		return Address{Player: a.Player}
	}
	return a
}

// The addresses under which the engine keeps posts for itself. No player's id starts with an
// underscore.
var (
	// Parked has the posts that could be neither handled nor returned, until an operator retries or
	// drops them.
	Parked = Address{Player: "_parked"}
	// Suspects has a post for each call of game code that may be about to end the process.
	Suspects = Address{Player: "_suspects"}
)

// ErasedPlayer takes the place of an erased player's id in a parked post that is kept.
const ErasedPlayer = "_erased"

// ErasedText takes the place of a failure's text, which may have held an erased player's data.
const ErasedText = "(erased)"

// Moment is a reading of one world's clock. It goes with an event that holds a time, so that another
// world can translate that. It is zero if the event holds none, or comes from outside any world.
type Moment struct {
	Instance uint64 // The world's Header.Instance.
	Now      int64  // Its time in milliseconds.
}

// Envelope says where a post comes from, and what has become of it.
type Envelope struct {
	From   WorldID // The world that sent it, or zero if it came from outside.
	Sender string  // The player on whose behalf that world sent it, or "".
	Sent   Moment  // When it was first sent. A plain post's envelope has nothing else.

	// Addressee and Reason are set once the post has been returned or parked.
	Addressee Address // Where it was first sent.
	Reason    string  // Why it did not arrive.
}

// Undelivered reports whether the post is on its way back, or parked.
func (e Envelope) Undelivered() bool { return e.Reason != "" }

// Post is an event on its way out of a world.
type Post struct {
	ID    string // The id of a stored post, which is never reused. Other posts have none.
	To    Address
	Event any // A pointer to the event's struct.
	Envelope
}

// Delivery is a post on its way into a world.
type Delivery struct {
	ID    string // The same as Post.ID.
	Seat  Seat   // The seat of the player that the post is for, or 0 if it is for the world.
	Event any    // A pointer to the event's struct.
	Envelope
}
