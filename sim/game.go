// Package sim is what a game's rules are written with: worlds, and what can be done in them.
//
// A [Game] lists its types, which are plain structs, and its kinds of world. Each world runs by itself, a tick at a
// time: players' joins, inputs and commands, then timers, then the systems in order, then event handlers.
//
// A world's components, resources and timers are all of its state. Game code keeps nothing in package variables,
// reads no clock, draws from [World.Rand] alone, does no I/O and never lets a map's order decide anything. In return
// it needs no locks, and the same inputs always give the same world.
//
// Each run of a system or a handler happens whole or not at all. One that panics is undone, and so is a handler that
// returns an error or makes a mistake, such as writing to a component that is not there. The world goes on.
package sim

import (
	"time"

	"github.com/orrery/orrery/space"
)

// Game is all the rules of a game.
type Game struct {
	// Name is checked against the one that a client was made for.
	Name string
	// Types declares every component, resource, input, command, message, event and enum, in any order.
	Types []Type
	// Worlds lists the kinds of world. Players go to the first unless they are routed elsewhere.
	Worlds []Kind
	// Queues lists the ways in which players are gathered into matches.
	Queues []Queue
}

// Kind is a sort of world, such as a hub or a match. Any number of worlds of one kind can run at once.
type Kind struct {
	// Name is the Kind in its worlds' ids, by which they are routed to and saved.
	Name string
	// TickRate is the ticks in a second, from 1 to 120. The default is 30.
	TickRate int
	// MaxPlayers is the most players in one world, counting those on their way in and those in their grace. Further
	// newcomers are refused, but never one who is coming home or coming back. The default is no limit.
	MaxPlayers int
	// Copies sends those for whom there is no room to another copy of the world, whose key ends in ~2, ~3 and so on.
	Copies bool
	// PublicInvitations lets [World.SetLabel] list a [Private] world, with its invitation, so that anyone can enter it.
	// By default a private world is never listed.
	PublicInvitations bool
	// MaxSpectators is the most spectators in one world. The default is none. See [OnSpectate].
	MaxSpectators int
	// MaxEntities is the most entities that are awake in one world. Spawning more panics, which stops code that spawns
	// without end. Characters and sleeping sectors still come in. The default is 2,097,152.
	MaxEntities int
	// Grace is how long a player whose connection has dropped stays in the world, so that they can come back to it. The
	// default is 30 s, and a negative one means none.
	Grace time.Duration
	// Linger is how long a world waits with nobody in it before it is closed. It does not tick meanwhile, unless it is
	// sent something. The default is 10 s.
	Linger time.Duration

	// Persistent keeps a world for good. By default a world is saved only while it lasts, so that a restart resumes it,
	// and is deleted when it closes. One that has handled a durable post is kept until [World.Close] or [Finish].
	Persistent bool
	// Unsaved has nothing saved at all. A character leaves such a world as it entered. In a cluster it still moves.
	Unsaved bool
	// Large lets a world outgrow memory: only the sectors near players are awake, and the entities in the others sleep
	// in the store, where no system, query or timer reaches them. See [OnSector].
	Large bool

	// SectorSize is the side of the squares by which positions are indexed and shown. The default is 256.
	SectorSize float64
	// ViewRadius is how many sectors a player sees in each direction beyond their own, from 1 to 8. The default is 3.
	ViewRadius int
	// SeeAll shows players the whole world, however far. Audiences and owner-only components still apply.
	SeeAll bool
	// Map holds the walls. It is not state: worlds share it, and it never changes. It may be nil.
	Map *space.Map
	// MaxRewind caps [World.Lag], and so what a player can gain by lying about what they saw. The default is 400 ms, the
	// most is 5 s, and a negative one turns lag compensation off.
	MaxRewind time.Duration

	// Systems run in this order in every tick, except in a pause.
	Systems []System
	// Handlers run when what they wait for happens. Those for the same thing run in this order.
	Handlers []Handler
}

// System is game code that runs in every tick.
type System func(w *World)

// WorldID names a world.
type WorldID struct {
	// Kind is the name of one of the game's kinds.
	Kind string
	// Key tells the world from the others of its kind, in up to 128 bytes of UTF-8. Some starts are the engine's: "match:"
	// and "invite:" name only a match or a [Private] world that it has made, and "_" is refused.
	Key string
}

// String returns the id as logs show it, such as "meadow/0".
func (id WorldID) String() string { return id.Kind + "/" + id.Key }
