package tick

// Checkpoint is the whole state of a world between two ticks. A world that is restored from it,
// and given the same inboxes, goes on exactly as the original does. It is never part of a save.
//
// Its lists are in a fixed order, so equal states have equal checkpoints. A change to any type in
// this file must raise codec's checkpointLayout.
type Checkpoint struct {
	Settings Settings
	// Transient names the types that the checkpoint's build does not save.
	Transient []string
	Header    Header
	Date      int64 // The date of the last inbox.
	// Entities is in order of slot, so it starts with the resources. It includes the characters,
	// the Transient values and the held inputs.
	Entities  []Entity
	FreeSlots []uint32 // The slots that have been used and are now free, in order.

	Players         []Player // The players and spectators, in order of joining.
	Predicting      []uint32 // The slots of the players whose clients predict.
	NestedAudiences bool     // Some child has an Audience, so views have personal groups.

	OperatorPause OperatorPause
	Blockers      []Blocker // Those of one system or handler are in the order in which it meets them.
	Cooldowns     []Cooldown
	// These are sparse bitsets of the entities and timers that have left with characters.
	Departed, DepartedEarlier map[uint64]uint64

	// These are the rewind history. They leave out what has not changed within the rewind window.
	Exposures []ExposureHistory
	Bodies    *BodyHistories // It is nil if the world has not used package motion.

	Saving  *SavingState  // It is nil in an Unsaved world.
	Sectors *SectorsState // It is nil unless the world is Large.
}

// Settings are those of a world's kind that give a checkpoint's numbers their meaning.
type Settings struct {
	TickRate, ViewRadius   int
	SectorSize             float64
	RewindTicks            uint64
	SeeAll, Large, Unsaved bool
}

// Player is a world's record of one player or spectator.
type Player struct {
	Seat                 Seat
	ID, Account          string
	Entity               uint64
	Spectator, Connected bool
	ClientMayBeAhead     bool
	Version              int64      // The version of the character in the last save that had it.
	Views                []PastView // The views within the rewind window, with the latest last.
	OwnArea, WatchedArea Place      // The centres of the squares of sectors that are kept awake.
	PendingTravels       [][]Seat
	Split                *SplitCharacter // It is nil unless the store has the character in pieces.
}

// SplitCharacter follows a character that the store has in pieces.
type SplitCharacter struct {
	Pieces, WeightLeft int
	Changed            []uint64 // The entities that the next piece must bring up to date.
}

// PastView is a view that a player had from the tick Since until their next view.
type PastView struct {
	Since  uint64 // It is 0 if the view began before the rewind window.
	Place  Place
	Groups []string
}

// OperatorPause says whether an operator has paused a world, and for how many ticks it runs anyway.
type OperatorPause struct {
	On, Stepping bool
	StepsLeft    int
}

// Blocker names an item in quarantine that keeps game code from running.
type Blocker struct {
	Timer   int64  // The id of the timer that holds the item.
	RetryAt uint64 // The tick from which a quarantined entity is tried again.
}

// Cooldown keeps a system, or a handler for one player, from running before a tick.
type Cooldown struct {
	Code, Player string
	Until        uint64
}

// ExposureHistory says who has lately been shown the entity in a slot.
type ExposureHistory struct {
	Slot    uint32
	Periods []ExposurePeriod // The oldest is first.
}

// ExposurePeriod says who was shown an entity from the tick Since until its next period.
type ExposurePeriod struct {
	PastView
	Owner Seat
}

// BodyHistories is package motion's record of where bodies were.
type BodyHistories struct {
	First, Last uint64 // The range of ticks that has been recorded. Both are 0 before the first.
	Changed     []BodyHistory
}

// BodyHistory says where the body in a slot has lately been.
type BodyHistory struct {
	Slot  uint32
	Poses []Pose // The oldest is first.
}

// Pose is the state of a body from the tick Since until its next pose.
type Pose struct {
	_               struct{} `cbor:",toarray"` // There may be many, so they are encoded without names.
	Since           uint64   // It is 0 if the pose began before the rewind window.
	Centre, Half    [2]float64
	Radius          float64
	Teleports, Wall uint8
}

// SavingState says what a world has yet to save, and follows the save that is in flight.
type SavingState struct {
	Rows         []TrackedRow
	ChangedSlots []uint32   // The slots that have changed since they were last filed in Rows.
	MovedSlots   []uint32   // Those that have moved since then.
	ListSlots    []uint32   // Those whose components with lists have changed since then.
	StaleRows    []StaleRow // They are in the order in which they will be saved.
	Next         Save       // What is already known of the next save.
	Urgent       bool
	HasJoin      bool
	Waiting      []uint64         // The hashes of the players who wait for the next save.
	PaidOffAt    map[uint64]int64 // When each player's debt for early saves will be gone.
	Stalled      bool
	Last         SentSave
	// These say when the world last made a save, or found that it had no need to.
	LookedAtTick uint64
	LookedAtDate int64
}

// StaleRow is a row or a character that lacks only plain movement in the store.
type StaleRow struct {
	RowKey
	Owner Seat
	Due   uint64 // The tick by which it is to be saved.
}

// TrackedRow lists the slots that are saved in one row, or else in one player's character.
type TrackedRow struct {
	RowKey
	Owner Seat // The seat whose character it is, or 0 for a row.
	Slots []uint32
	Dirty bool
}

// SentSave describes the last save that a world handed out.
type SentSave struct {
	Number, Tick, Flush         uint64
	Date, IdleMillis            int64
	Paused, InFlight, MayBeIdle bool
}

// SectorsState follows the sectors of a Large world.
type SectorsState struct {
	Known     []KnownSector // The sectors that are loading or awake.
	Ready     []ReadySector // Those that wait for a tick to wake them, in the order in which they will.
	Idle      []SectorAt    // Those that nobody wants, oldest first, with the tick since when.
	Unsaved   []SectorAt    // Those that fell asleep, with the number of the save that will have them.
	Postponed []Sector      // Those whose loads wait for such a save.
	Watchers  []uint32      // The slots of the players who may have a WatchedArea.

	// An id below these may be asleep, and any other is not. SleepExceptions is a sparse bitset
	// of the ids for which the opposite holds.
	FirstNewEntity  uint64
	FirstNewTimer   int64
	SleepExceptions map[uint64]uint64
}

// KnownSector is a sector that is not asleep.
type KnownSector struct {
	Sector
	WantedBy, Distance       int32
	IdleSince                uint64
	Awake, Generated, Opened bool
	Quarantined              int64 // The id of its item in quarantine, if OnSector has failed on it.
}

// ReadySector is a sector that waits to be woken. If Loaded is false, it waits only for OnSector.
type ReadySector struct {
	SectorContents
	Distance int
	Loaded   bool
}

// SectorAt is a sector with the number of a tick or a save.
type SectorAt struct {
	Sector
	Number uint64
}
