package world

import "github.com/orrery/orrery/internal/engine/tick"

// Standing is the component in which a character keeps what it takes to give its client back its place after a restart.
type Standing struct {
	Present     bool // it has not left the world that last held it
	Settled     bool // nothing happened to it after this was saved
	Session     uint64
	LastCommand uint64 // of that session
	FirstEpoch  uint64 // in which that session was in this stay, or 0
	Wish        uint64
	HomeKind    string
	HomeKey     string
	Match       tick.Match // the terms of the match that it has left for
	Parked      string     // its whole session, from a shutdown until it is next in a world
}

// StandingOf returns a character's standing. The character may be nil.
func StandingOf(character *tick.Character) Standing {
	if standing := standingIn(character); standing != nil {
		return *standing
	}
	return Standing{}
}

func standingIn(character *tick.Character) *Standing {
	if character != nil {
		for _, component := range character.Entities[0].Components {
			if standing, ok := component.(*Standing); ok {
				return standing
			}
		}
	}
	return nil
}

// Park puts a session in a character that is in no world.
func Park(character *tick.Character, session string) {
	if standing := standingIn(character); standing != nil {
		standing.Parked = session
	} else {
		character.Entities[0].Components = append(character.Entities[0].Components, &Standing{Parked: session})
	}
}

// Home returns where SendHome leads.
func (s Standing) Home() tick.WorldID { return tick.WorldID{Kind: s.HomeKind, Key: s.HomeKey} }

// standing returns a player's standing for changing.
func (w *World) standing(p *player) *Standing {
	return (*Standing)(w.columns[standingColumn].Put(p.slot))
}
