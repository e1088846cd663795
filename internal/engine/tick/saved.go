package tick

// Entity is an entity outside its world: on its way to the store, or back.
type Entity struct {
	ID uint64
	// Components has a pointer to a copy of each component. Entity 1 holds the resources and the
	// world's own timers.
	Components []any
	Timers     []Timer
}

// FirstProvisionalID is the lowest id of an entity that a migration has added to a character. It is
// above every id that a world gives out. A world or an export replaces such ids with real ones.
const FirstProvisionalID = 1 << 62

// Timer is a pending timer of an entity.
type Timer struct {
	ID    int64
	Dated bool
	Due   int64 // In milliseconds: Unix time if Dated is set, and world time otherwise.
	Event any   // A pointer to the event's struct.
}

// Header is the state of a world that is in none of its entities.
type Header struct {
	Instance   uint64 // Instance tells the world from all others, even an earlier one of the same name.
	Tick       uint64
	Now        int64 // The world time in milliseconds.
	Paused     bool
	NextEntity uint64
	LastTimer  int64
	LastPost   uint64
	Random     [2]uint64
	// The sector size by which rows were given their homes, or 0 if no sector sleeps.
	SectorSize float64
	Persistent bool // The world's kind was Persistent when this was saved.
	Retained   bool // The world has taken a durable post, so it is not deleted for lack of players.
}

// Snapshot is what a world is restored from. It has all that is saved of the world, except its
// characters and the rows of its sectors.
type Snapshot struct {
	Header   Header
	Entities []Entity
}

// Handover is the whole of an Unsaved world, on its way to another node.
type Handover struct {
	Snapshot
	Characters []HeldCharacter // The characters are in the order in which they joined.
}

// BlockSize is how many consecutive ids share a row, if they share a home.
const BlockSize = 64

// RowKey identifies a stored row: the entities that are in one block of ids and have the same home.
// An entity's home is its root's sector if that sector may sleep, and otherwise the zero Place.
type RowKey struct {
	Home  Place
	Block uint64 // The entities' id divided by BlockSize.
}

// Row replaces what is stored under its key. With no entities, it deletes it.
type Row struct {
	RowKey
	Entities []Entity
}

// SectorContents is all that is stored of one sector.
type SectorContents struct {
	Sector    Sector
	Generated bool // OnSector has already run for this sector.
	Entities  []Entity
}

// Character is a player's entity with its descendants. Its ids and times are those of the world
// that last held it.
type Character struct {
	Instance uint64   // The Header.Instance of the world that last held the character.
	Now      int64    // That world's time when this copy was made.
	Entities []Entity // The player's own entity comes first.
	Version  int64    // The number of times that the character has been saved. It is stored separately.
	// The account linked to the player. It is set only when a world loads the characters that it
	// held.
	Account string
}

// HeldCharacter is a character that a world holds, and therefore saves.
type HeldCharacter struct {
	Seat      Seat
	Player    string
	Character Character
	Leaving   bool    // The world no longer holds the character after this save.
	To        WorldID // The world that the character is leaving for, if that is known.

	// A large character that stays in its world is split into a head and a series of pieces. Character
	// is then only the head: the player's entity, without the components that pieces hold.
	KeptPieces int    // The number of pieces in the store that still count. It is all of them, or 0.
	Piece      *Piece // The piece that follows those, or nil.
}

// IsSplit reports whether the character is a head with pieces.
func (h *HeldCharacter) IsSplit() bool { return h.KeptPieces > 0 || h.Piece != nil }

// Piece says how a split character differs from what its earlier pieces hold.
type Piece struct {
	// Each of these replaces any earlier one with its id. If the player's entity is among them, it
	// has just the components that the head lacks.
	Entities []Entity
	Removed  []uint64 // The ids of the entities that are no longer in the character.
}

// Save is what has changed since the previous save. It is written in one transaction.
type Save struct {
	Number       uint64 // A room's saves are numbered from 1.
	Header       Header
	Rows         []Row
	Generated    []Sector // The sectors for which OnSector has run since the previous save.
	Characters   []HeldCharacter
	Posts        []Post
	HandledPosts []string // The ids of the stored posts that have been handled.
	// The results of the durable commands whose effects are in this save.
	CommandResults []ReliableMessage
	// The spectators who have left, and so have no more results to wait for.
	LeftSpectators []Seat
	Flush          uint64 // The latest In.Flush before this save.
	// The world has ended and is deleted. Its characters and posts are still saved.
	Delete bool
}
