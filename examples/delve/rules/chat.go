package rules

import (
	"errors"
	"strings"
	"time"

	"github.com/orrery/orrery/sim"
)

const (
	earshot = 220
	breath  = 300 * time.Millisecond // between two things that anyone says
)

// Say is the command to speak to those nearby.
type Say struct {
	Text string `orrery:"max=140"`
}

// Speech is the message that they get.
type Speech struct{ Name, Text string }

// Notice is a message from the game itself.
type Notice struct{ Text string }

// breathless is on one who has spoken.
type breathless struct{ Until sim.Time }

var chatTypes = sim.Types(
	sim.Command[Say]("say"),
	sim.Message[Speech]("speech"),
	sim.Message[Notice]("notice"),
	sim.Component[breathless]("breathless", sim.Transient),
)

func say(w *sim.World, player sim.Entity, s Say) error {
	text := strings.TrimSpace(s.Text)
	if text == "" {
		return errors.New("say something first")
	}
	if !speak(w, player, text) {
		return errors.New("catch your breath")
	}
	return nil
}

// speak says nothing for one who has only just spoken. That goes for residents too, whom a player can set talking.
func speak(w *sim.World, speaker sim.Entity, text string) (spoke bool) {
	if w.Now() < sim.Col[breathless](w).Get(speaker).Until {
		return false
	}
	w.Add(speaker, breathless{Until: w.Now().Add(breath)})
	sim.SendNear(w, speaker, earshot, Speech{Name: nameOf(w, speaker), Text: text})
	return true
}
