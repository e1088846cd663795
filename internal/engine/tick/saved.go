package tick

// Entity is an entity outside its world: on its way to the store, or back.
type Entity struct {
	ID         uint64
	Components []any // pointers to copies, each of another type; entity 1 has the resources and the world's timers
	Timers     []Timer
}

// Timer is a pending timer of an entity.
type Timer struct {
	ID    int64
	Dated bool
	Due   int64 // in milliseconds: of Unix time if Dated, else of world time
	Event any   // a pointer
}

// Header is the state of a world that is in none of its entities.
type Header struct {
	Instance   uint64 // tells the world from every other, and from an earlier one of the same name
	Tick       uint64
	Now        int64 // world time in milliseconds
	Paused     bool
	NextEntity uint64
	LastTimer  int64
	LastPost   uint64
	Random     [2]uint64
	SectorSize float64 // by which rows have their homes; 0 if none sleeps
	Persistent bool    // its kind was
	Retained   bool    // a durable post has brought it something, so it is not deleted for lack of players
}

// Snapshot is what a world is restored from: all that is saved of it, less its characters and its sectors' rows.
type Snapshot struct {
	Header   Header
	Entities []Entity
}

// Handover is the whole of an Unsaved world, on its way to another node.
type Handover struct {
	Snapshot
	Characters []HeldCharacter // in order of joining
}

// BlockSize is how many consecutive ids share a row, if they share a home.
const BlockSize = 64

// RowKey names the entities of a block of ids that have one home. An entity's home is its root's sector if that may
// sleep, and otherwise the zero Place.
type RowKey struct {
	Home  Place
	Block uint64 // id / BlockSize
}

// Row replaces what is stored under its key. With no entities, it deletes it.
type Row struct {
	RowKey
	Entities []Entity
}

// SectorContents is all that is stored of one sector.
type SectorContents struct {
	Sector    Sector
	Generated bool // OnSector has filled it
	Entities  []Entity
}

// Character is a player's tree. Its ids and times are those of the world that last held it.
type Character struct {
	Instance uint64   // of that world
	Now      int64    // that world's time when this was taken
	Entities []Entity // the player's first
	Version  int64    // counts the times that it has been saved; the store keeps this beside the rest
	Account  string   // The account that is linked to its player. It is set only when a world loads those that it held.
}

// HeldCharacter is a character that a world saves.
type HeldCharacter struct {
	Seat      Seat
	Player    string
	Character Character
	Leaving   bool    // the world no longer holds it
	To        WorldID // the world that it is leaving for, if that is known
}

// Save is what has changed since the last one. It is written in one transaction.
type Save struct {
	Number         uint64 // counts this run's saves, from 1
	Header         Header
	Rows           []Row
	Generated      []Sector
	Characters     []HeldCharacter
	Posts          []Post
	HandledPosts   []string          // the ids of the stored posts that have been handled
	CommandResults []ReliableMessage // the results of the durable commands whose effects are in it
	LeftSpectators []Seat            // who have left, and so have no more answers to wait for
	Flush          uint64            // the latest In.Flush before it
	Delete         bool              // the world has ended and is not kept; its characters and posts still are
}
