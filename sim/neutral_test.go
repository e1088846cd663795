package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

type Helm struct {
	Fire   bool
	Aim    float64 `orrery:"step=0.25,angle"`
	Wheel  float64 `orrery:"step=0.25,angle,neutral=0"`
	Trim   float64 `orrery:"neutral=0.5"`
	Zoom   int     `orrery:"min=1,max=4"`
	Weapon int     `orrery:"keep"`
}

func withInput[T any]() sim.Game {
	return sim.Game{Name: "boats", Types: []sim.Type{sim.Input[T]("helm")}, Worlds: []sim.Kind{{Name: "lake"}}}
}

func TestInputGoesToItsNeutralValueWhenItsClientIsGone(t *testing.T) {
	g := orrerytest.Start(t, withInput[Helm]())
	ann := g.Join("ann")
	helm := func() Helm { return sim.Col[Helm](g.World()).Get(ann.Entity()) }
	same(t, "before any input", helm(), Helm{Trim: 0.5, Zoom: 1})
	ann.Input(Helm{Fire: true, Aim: 1.5, Wheel: 1, Trim: 1, Zoom: 3, Weapon: 2})
	g.Step(1)
	ann.Drop()
	g.Step(1)
	same(t, "after a drop", helm(), Helm{Aim: 1.5, Trim: 0.5, Zoom: 1, Weapon: 2})
}

func TestSilenceReleasesAnInputThatIsZeroButNotNeutral(t *testing.T) {
	type Lever struct {
		Level int `orrery:"neutral=5"`
	}
	g := orrerytest.Start(t, withInput[Lever]())
	ann := g.Join("ann")
	level := func() int { return sim.Col[Lever](g.World()).Get(ann.Entity()).Level }
	ann.Input(Lever{0})
	g.Run(3 * time.Second)
	same(t, "while it is held", level(), 0)
	ann.SetStalled(true)
	g.Run(2 * time.Second)
	same(t, "after the silence", level(), 5)
}

func TestNeutralValueThatCannotBeStopsTheStart(t *testing.T) {
	for advice, compiled := range map[string]sim.Game{
		"outside its limits": withInput[struct {
			N int `orrery:"max=3,neutral=4"`
		}](),
		"does not fit": withInput[struct {
			N int `orrery:"neutral=half"`
		}](),
		"choose one": withInput[struct {
			N int `orrery:"keep,neutral=1"`
		}](),
		"is empty when it is neutral": withInput[struct {
			N sim.List[int] `orrery:"neutral=1"`
		}](),
	} {
		if _, err := game.Compile(compiled); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want an error with %q", err, advice)
		}
	}
}
