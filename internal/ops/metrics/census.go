package metrics

import "time"

// Census counts what a server holds at one moment. It is taken only on request, so it costs nothing
// in between.
type Census struct {
	Worlds      []WorldCensus
	Connections int
	Backlog     int            // The bytes that are waiting to be written to sockets.
	Events      int            // The events that are waiting for a listener.
	Matching    map[string]int // The number of players in each of the game's matchmaking queues.
	Refused     map[string]int // The messages and logins refused since the start, by error code.

	CodeFailures               map[CodeFailure]int // The failures of game code since the start.
	PostsReturned, PostsParked int                 // The posts returned and parked since the start.
	PostsDropped               int                 // The parked posts that were dropped for their limit.
	LostCores                  int                 // The abandoned ticks that are still running.
}

// CodeFailure is the key by which failures of game code are counted.
type CodeFailure struct{ Kind, Code, Cause string }

// WorldCensus is one world's part of a census.
type WorldCensus struct {
	Kind, Key, Label    string
	State               State
	Players, Spectators int // These include players who are joining or in their grace period.
	Away                int // The players and spectators who have no client.
	Entities            int
	Quarantined         int
	Acts                int           // The acts that are waiting for a tick.
	Ticks               int           // The ticks that are waiting to be published.
	Tick, WorstTick     time.Duration // The mean and the longest tick of the last second.
	Saved               bool          // The world's kind is not Unsaved.
	Saving              bool          // A save is in flight.
	// The time that the save in flight has taken, or the last save if that took longer.
	SaveLag time.Duration
}

// State is what a world is doing.
type State string

// The states. A Paused world was paused by an operator. An Idle world waits for something to be
// sent to it. A Stopped world has failed too often, and is not in memory.
const (
	Loading State = "loading"
	Running State = "running"
	Paused  State = "paused"
	Idle    State = "idle"
	Closing State = "closing"
	Stopped State = "stopped"
)
