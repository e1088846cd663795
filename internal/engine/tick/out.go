package tick

// Out is all that a tick hands over.
type Out struct {
	Tick             uint64
	NextID           uint64 // above the id of every entity and timer so far
	Entered          []SeatEntity
	Views            []View
	Frame            *Frame
	ReliableMessages []ReliableMessage
	Left             []Leave
	Travels          []Travel
	Tickets          []Ticket
	Label            *string // what the world is now listed as, if that has changed
	Requests         []Request
	Replies          []Reply
	Events           []any     // those that have listeners
	Posts            []Post    // those that are not stored
	Durable          []Post    // an Unsaved world's events for listeners, which are stored before the tick is shown
	Save             *Save     // only when the last one has been committed, or this is the last tick
	Handover         *Handover // takes the place of the last save, in an Unsaved world that moves
	Loads            []Sector  // the most urgent first
	Failures         []Failure
	Disconnects      []Seat   // the players whose entities have made a system panic
	OrderRefusals    []string // for each of In.Orders, why it was refused, or ""
	CanIdle          bool     // there is no need for another tick until something is sent to the world
	Closed           bool     // this was the world's last tick
}

// SeatEntity says that a seat has its entity.
type SeatEntity struct {
	Seat   Seat
	Entity uint64
}

// View is where a seat looks from, and the groups that it is in.
type View struct {
	Seat   Seat
	Place  Place
	Groups []string // sorted, each once
}

// ReliableMessage is a message, or a command's result if Value is nil.
type ReliableMessage struct {
	To []Seat

	Type  int // among the manifest's messages
	From  uint64
	Value any // a pointer to the type's struct

	Session, Command uint64
	Error            string
}
