// Package resume defines what a character remembers of its player's session, so that the client can
// carry on after the server restarts. It is a component of the character, and so is saved in the
// same transaction as the effects of the commands that it counts.
package resume

import "github.com/orrery/orrery/internal/engine/tick"

// State is the built-in component that saves and exports call "standing". Its field names are
// stored too, so they cannot change.
type State struct {
	// Present says that the character has not left the world that last held it.
	Present bool
	// Settled says that nothing happened to the character after this was saved, as after a leave or
	// a clean shutdown. Otherwise the client may have seen a later state, which is now lost.
	Settled bool
	// Session identifies the client's session, and LastCommand is its last command that was handled.
	Session     uint64
	LastCommand uint64
	// FirstEpoch is the session's first epoch during this stay in the world, or 0.
	FirstEpoch uint64
	// Wish is the login hash: a hash of what the client asked for when it logged in.
	Wish uint64
	// HomeKind and HomeKey name the world to which SendHome leads.
	HomeKind string
	HomeKey  string
	// Match is the match for which the character has left its last world, if any.
	Match tick.Match
	// Parked is the whole session, serialised, from a shutdown until the character next joins a world.
	Parked string
}

// Home returns the world to which SendHome leads.
func (s State) Home() tick.WorldID { return tick.WorldID{Kind: s.HomeKind, Key: s.HomeKey} }

// SetHome sets the world to which SendHome leads.
func (s *State) SetHome(home tick.WorldID) { s.HomeKind, s.HomeKey = home.Kind, home.Key }

// Of returns a character's resume state. That is zero if it has none, or if the character is nil.
func Of(character *tick.Character) State {
	if state := find(character); state != nil {
		return *state
	}
	return State{}
}

// Suspend stores a serialised session in a character that is in no world.
func Suspend(character *tick.Character, session string) {
	if state := find(character); state != nil {
		state.Parked = session
		return
	}
	root := &character.Entities[0]
	root.Components = append(root.Components, &State{Parked: session})
}

func find(character *tick.Character) *State {
	if character == nil {
		return nil
	}
	for _, component := range character.Entities[0].Components {
		if state, ok := component.(*State); ok {
			return state
		}
	}
	return nil
}
