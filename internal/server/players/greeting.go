package players

import (
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/net/wire"
)

// greeting is a welcome that has not been sent. Whether it is resumed may depend on what is kept with the character.
type greeting struct {
	hello   *wire.Hello
	welcome wire.Welcome
}

// greet gives a seat's link to its session, unless it has it already.
func (s *seat) greet() {
	if g := s.greeting; g != nil {
		s.greeting = nil
		s.session.attach(s.link, g.hello, g.welcome)
	}
}

// client returns the session number of the client that is connected.
func (s *seat) client() uint64 {
	if s.greeting != nil {
		return s.greeting.hello.Session
	}
	return s.session.id
}

// remember takes what a character that has just been read says of its session.
func (d *Directory) remember(s *seat, standing resume.State) {
	s.session.pickUp(standing.Parked, d.rules.Manifest.Messages)
	standing.Parked = ""
	if s.recall != nil {
		*s.recall = standing
	}
	s.greet()
}
