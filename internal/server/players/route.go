package players

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
)

// JudgeRoute takes what the game's Route returned. It gives the player's refusal if there is one, and what is wrong if
// that is the game's fault. The fault is for the log alone, since it may name a database or the game's kinds of world.
func JudgeRoute(compiled *rules.Game, to tick.WorldID, err error) (refusal *wire.Goodbye, fault error) {
	if reason, refused := auth.ReasonIn(err); refused {
		return wire.NewGoodbye(wire.Denied, reason), nil
	}
	if err != nil {
		return wire.NewGoodbye(wire.Busy, "the server cannot find a world just now; try again"), fmt.Errorf("%w; %s", err, auth.HowToRefuse)
	}
	_, err = compiled.Kind(to.Kind)
	err = cmp.Or(err, rules.CheckKey(cmp.Or(to.Key, "0")))
	if err != nil {
		return noSuchWorld(), fmt.Errorf("it gave a world that cannot be: %w", err)
	}
	return nil, nil
}
