package rules

import (
	"slices"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// run is one raid on the dungeon, in a world of its own: pull the lever, and get out by the stairs.
func run(level *Level) sim.Kind {
	return sim.Kind{
		Name: RunKind, TickRate: 60, MaxPlayers: 2, Grace: 30 * time.Second, SeeAll: true, Map: level.walls,
		Systems: []sim.System{
			level.partnerInput, playerInput,
			monsterAI,
			motion.Steer, motion.Move,
			collision,
			damage,
			destruction,
			spawning, level.springAmbush,
			judge,
		},
		// The handlers of events run after the systems.
		Handlers: slices.Concat(everywhere, inDanger, []sim.Handler{
			sim.OnStart(level.furnish),
			sim.OnJoin(level.enterDungeon),
			sim.OnLeave(desert),
			sim.OnEvent(pushDoor),
			sim.OnEvent(func(w *sim.World, f fell) { retire(w, f.Hero, Fallen) }),
			sim.OnTimer(finish),
		}),
	}
}

// Stage is how far a run has got.
type Stage uint8

// A run is Gathering until its players are in, and has an Alarm in the tick of the lever.
const (
	Gathering Stage = iota
	Seeking
	Alarm
	Fleeing
	Over
)

// Run is the state of the raid.
type Run struct {
	Stage           Stage
	Depth           int
	Began, Deadline sim.Time
	Result          Result // so far
}

// Fate is how a run has gone for one hero.
type Fate uint8

// Those who have Escaped or Fallen watch the rest.
const (
	Delving Fate = iota
	Escaped
	Fallen
)

// Delver is on a hero in a run.
type Delver struct {
	Fate        Fate
	Gold, Kills int
}

// Result is how a run ended.
type Result struct {
	Names                sim.List[string]
	Escaped              bool // by anyone
	Gold, Kills, Seconds int
}

// curtain is the timer that sends everyone home.
type curtain struct{}

var runTypes = sim.Types(
	sim.Enum[Stage]("gathering", "seeking", "alarm", "fleeing", "over"),
	sim.Enum[Fate]("delving", "escaped", "fallen"),
	sim.Resource[Run]("run", sim.Replicated),
	sim.Component[Delver]("delver", sim.Replicated),
	sim.Event[Result]("result", sim.Durable),
	sim.Message[Result]("result"),
	sim.Event[curtain]("curtain"),
)

func (l *Level) enterDungeon(w *sim.World, player sim.Entity) {
	arrive(w, player, l.start.Add(space.Vec{Y: float64(18 * sim.Col[Delver](w).Len())}))
	w.Add(player, Delver{})
}

func unlockWayOut(w *sim.World) {
	for _, portcullis := range fixturesByKind.Find(w, Portcullis) {
		setOpen(w, portcullis, true)
	}
	sim.MutRes[Run](w).Stage = Alarm
	sim.Broadcast(w, Notice{"Far off, a portcullis grinds open. Something has woken."})
}

// springAmbush is the system that fills the way back with monsters, once the lever is pulled.
func (l *Level) springAmbush(w *sim.World) {
	if sim.Res[Run](w).Stage != Alarm {
		return
	}
	for _, spawn := range l.ambush {
		spawn(w)
	}
	sim.MutRes[Run](w).Stage = Fleeing
}
