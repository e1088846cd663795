package metrics

import "time"

// Census is what there is at one moment. It is taken only when somebody asks, so it costs nothing in between.
type Census struct {
	Worlds      []WorldCensus
	Connections int
	Backlog     int            // bytes behind the sockets
	Events      int            // that wait for a listener
	Matching    map[string]int // players, for every queue of the game's
	Refused     map[string]int // since the start, by code

	CodeFailures               map[CodeFailure]int // since the start
	PostsReturned, PostsParked int                 // likewise
	LostCores                  int                 // abandoned ticks that are still running
}

// CodeFailure is what failures of game code are counted by.
type CodeFailure struct{ Kind, Code, Cause string }

// WorldCensus is one world's part of a census.
type WorldCensus struct {
	Kind, Key, Label    string
	State               State
	Players, Spectators int // with those on their way in, and in their grace
	Away                int // those of both who have no client
	Entities            int
	Quarantined         int
	Acts                int // that wait for a tick
	Ticks               int // that wait to be sent
	Tick, WorstTick     time.Duration
	Saved               bool          // it is not an Unsaved world
	Saving              bool          // a save is in flight
	SaveLag             time.Duration // how long that has taken so far, or the last took if that is longer
}

// State is what a world is doing.
type State string

// The states. Paused is by an operator, and an idle world waits for something to be sent to it. A stopped one has
// failed too often, and is not in memory.
const (
	Loading State = "loading"
	Running State = "running"
	Paused  State = "paused"
	Idle    State = "idle"
	Closing State = "closing"
	Stopped State = "stopped"
)
