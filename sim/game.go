// Package sim is the API with which a game's rules are written.
//
// A [Game] lists its types, which are plain structs, and its kinds of world. Each world runs by
// itself, one tick at a time. A tick takes the players' joins, inputs and commands, then fires
// timers, then runs the systems in order, and then runs the event handlers.
//
// A world's components, resources and timers are all of its state. Game code must not keep state in
// package variables, read a clock, do I/O or depend on the order of a map, and must take random
// numbers only from [World.Rand]. In return it needs no locks, and the same inputs always give the
// same world.
//
// Each run of a system or a handler happens whole or not at all. One that panics is undone. So is a
// handler that returns an error, or that makes a mistake such as writing to a component that is not
// there. The world keeps running.
package sim

import (
	"time"

	"github.com/orrery/orrery/space"
)

// Game is all the rules of a game.
type Game struct {
	// Name identifies the game. A client that was made for another name is refused.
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
	// Name is the Kind in the [WorldID] of each of its worlds. Routing and saves use it.
	Name string
	// TickRate is the number of ticks in a second, from 1 to 120. The default is 30.
	TickRate int
	// MaxPlayers is the most players in one world, including those who are on their way in and
	// those in their grace period. Further newcomers are refused, but a player who is coming home
	// or coming back is always let in. The default is no limit.
	MaxPlayers int
	// Copies sends players to another copy of a world when it is full. The keys of the copies end
	// in ~2, ~3 and so on.
	Copies bool
	// PublicInvitations lets [World.SetLabel] list a [Private] world, with its invitation, so that anyone can enter it.
	// By default a private world is never listed.
	PublicInvitations bool
	// MaxSpectators is the most spectators in one world. The default is none. See [OnSpectate].
	MaxSpectators int
	// MaxEntities is the most entities that can be awake in one world. Spawning more panics, which
	// stops code that spawns without end. Characters can still join and sectors can still wake. The
	// default is 2,097,152.
	MaxEntities int
	// Grace is the grace period: how long a player stays in the world after their connection drops,
	// so that they can reconnect. The default is 30 s, and a negative value means none.
	Grace time.Duration
	// Linger is how long an empty world waits before it is closed. Meanwhile it ticks only when
	// something is sent to it. The default is 10 s.
	Linger time.Duration

	// Persistent keeps a world in the store for good. By default a world is saved only so that it
	// survives a restart, and is deleted when it closes. The exception is a world that has handled
	// a durable post, which is kept until [World.Close] or [Finish] is called, even if it is a match
	// or a private world.
	Persistent bool
	// Unsaved turns off all saving. Changes to a character in such a world are discarded when the
	// player leaves. In a cluster, the world can still move between nodes.
	Unsaved bool
	// Large lets a world outgrow memory. Only the sectors near players are awake. The entities in
	// the other sectors sleep in the store, where systems and queries do not see them and their
	// timers do not fire. See [OnSector].
	Large bool

	// SectorSize is the side of the squares by which positions are indexed and shown. The default is 256.
	SectorSize float64
	// ViewRadius is how many sectors a player sees in each direction beyond their own, from 1 to 8. The default is 3.
	ViewRadius int
	// SeeAll shows players the whole world, at any distance. Audiences and owner-only components
	// still apply.
	SeeAll bool
	// Map holds the walls. It is not state: worlds share it, and it never changes. It may be nil.
	Map *space.Map
	// MaxRewind caps [World.Lag], which limits what a player can gain by lying about what they saw.
	// The default is 400 ms and the most is 5 s. A negative value turns lag compensation off.
	MaxRewind time.Duration

	// Systems run in this order in every tick, unless the world is paused.
	Systems []System
	// Handlers run when something happens, such as a join or a command. Several handlers for the
	// same thing run in this order.
	Handlers []Handler
}

// System is game code that runs in every tick.
type System func(w *World)

// WorldID names a world.
type WorldID struct {
	// Kind is the name of one of the game's kinds.
	Kind string
	// Key tells the world from the others of its kind, in up to 128 bytes of UTF-8. The engine
	// reserves some prefixes. A key that starts with "match:" or "invite:" can name only a match or
	// a [Private] world that the engine has made, and a key that starts with "_" is refused.
	Key string
}

// String returns the id as logs show it, such as "meadow/0".
func (id WorldID) String() string { return id.Kind + "/" + id.Key }
