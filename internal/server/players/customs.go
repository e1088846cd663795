package players

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
)

// Check refuses a parcel that no directory packs, and which Arrive must not be given. A nil one passes.
func (p *Parcel) Check() error {
	switch {
	case p == nil:
		return nil
	case !p.Moves && len(p.Travellers) == 0:
		return errors.New("its party is empty")
	case p.Copy > maxCopy:
		return fmt.Errorf("it is for copy %d of a world", p.Copy)
	}
	seen := map[string]bool{}
	for _, t := range p.Travellers {
		if err := rules.CheckPlayer(t.Player); err != nil {
			return err
		}
		if seen[t.Player] {
			return fmt.Errorf("it has %q twice", t.Player)
		}
		seen[t.Player] = true
		if !p.Moves && t.Spectator != p.Travellers[0].Spectator {
			return errors.New("its party has both players and spectators")
		}
	}
	return nil
}

// maxCopy is far more copies than a cluster runs, and few enough to count up to.
const maxCopy = 1 << 20
