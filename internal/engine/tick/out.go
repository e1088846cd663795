package tick

// Out is everything that a tick produces.
type Out struct {
	Tick   uint64
	NextID uint64 // NextID is greater than the id of every entity and timer so far.

	// These fields are for the clients.
	Entered          []SeatEntity
	Views            []View
	Frame            *Frame
	ReliableMessages []ReliableMessage

	// These fields are for the rest of the server.
	Left     []Leave
	Travels  []Travel
	Tickets  []Ticket
	Label    *string // The world's new label in listings, or nil if it has not changed.
	Requests []Request
	Replies  []Reply
	Events   []any  // The events for which the server has listeners.
	Posts    []Post // The posts that are not stored. Stored posts are in Save.

	// Durable has an Unsaved world's durable events for listeners. They are stored before clients
	// are shown the tick.
	Durable []Post
	// Save is set only if the previous save has been committed, or this is the last tick.
	Save *Save
	// Handover replaces the last save when an Unsaved world moves to another node.
	Handover *Handover
	// Loads lists the sectors to read from the store, the most urgent first.
	Loads []Sector

	Failures []Failure
	// Disconnects lists the players whose entities made a system panic.
	Disconnects []Seat
	// OrderRefusals says for each of In.Orders why it was refused, or "" if it was carried out.
	OrderRefusals []string
	// CanIdle says that the world needs no further tick until something is sent to it.
	CanIdle bool
	// Closed says that this was the world's last tick.
	Closed bool
}

// SeatEntity says that a player has entered the world, and which entity is theirs.
type SeatEntity struct {
	Seat   Seat
	Entity uint64
}

// View is where a seat looks from, and the groups that it is in.
type View struct {
	Seat   Seat
	Place  Place
	Groups []string // The groups are sorted and have no duplicates.
}

// ReliableMessage is a game's message to some players or, if Value is nil, the result of a command.
type ReliableMessage struct {
	To []Seat

	// These fields are set for a game's message.
	Type  int    // The type's index among the manifest's messages.
	From  uint64 // The entity that the message comes from, or 0.
	Value any    // A pointer to a struct of the type.

	// These fields are set for a command's result. Error is empty if the command succeeded.
	Session, Command uint64
	Error            string
	Undone           bool // The command has left no change behind.
}

// IsResult reports whether this is the result of a command.
func (m *ReliableMessage) IsResult() bool { return m.Value == nil }
