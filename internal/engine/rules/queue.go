package rules

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/match"
)

// Queue is a sim.Queue in the terms of package match.
type Queue struct {
	Name, Kind string
	Rules      match.Rules
	Match      func([]match.Ticket) [][]int // Match is the game's own matchmaker, or nil.
}

// AddQueue checks a queue and adds it to the game. The kinds must have been added.
func (g *Game) AddQueue(q Queue) error {
	err := g.checkQueue(q)
	g.Queues = append(g.Queues, &q)
	if err != nil {
		return fmt.Errorf("queue %q: %w", q.Name, err)
	}
	return nil
}

func (g *Game) checkQueue(q Queue) error {
	kind, err := g.Kind(q.Kind)
	r := q.Rules
	switch {
	case !isName(q.Name):
		return errors.New("its name must be up to 64 letters, digits and underscores, and start with a letter")
	case g.Queue(q.Name) != nil:
		return errors.New("two queues have this name; rename one")
	case q.Kind == "":
		return errors.New("set Kind to the kind of world in which its matches are played")
	case err != nil:
		return err
	case kind.Persistent:
		return fmt.Errorf("its matches would be kept for good; make %q not Persistent", kind.Name)
	case r.Min < 1 || r.Max < r.Min:
		return fmt.Errorf("its Min is %d and Max %d; use at least 1, and a Max no less than Min", r.Min, r.Max)
	case kind.MaxPlayers > 0 && kind.MaxPlayers < r.Max:
		return fmt.Errorf("its Max is %d, but %q has a MaxPlayers of %d", r.Max, kind.Name, kind.MaxPlayers)
	case r.Wait < 0 || !(r.Gap >= 0) || !(r.GapPerSecond >= 0): // Written this way, it also refuses NaN.
		return errors.New("none of Wait, Gap and GapPerSecond can be negative")
	}
	return nil
}
