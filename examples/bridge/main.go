// Bridge is a starship's bridge, with no map: a flight director makes trouble, and stations send teams to deal with it.
package main

import (
	"embed"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/sim"
)

var game = sim.Game{
	Name: "bridge",
	Types: []sim.Type{
		sim.Enum[Role]("damage", "security", "medical", "director"),
		sim.Enum[Priority]("low", "normal", "critical", "emergency"),

		sim.Component[Simulator]("simulator", sim.Replicated),
		sim.Component[Deck]("deck", sim.Replicated),
		sim.Component[Room]("room", sim.Replicated),
		sim.Component[System]("system", sim.Replicated),
		sim.Component[Fault]("fault", sim.Replicated),
		sim.Component[Officer]("officer", sim.Replicated),
		sim.Component[Team]("team", sim.Replicated),
		sim.Component[Station]("station", sim.Replicated),

		sim.Command[Sit]("sit"),
		sim.Command[Stand]("stand"),
		sim.Command[Launch]("launch", sim.Durable),
		sim.Command[Retire]("retire", sim.Durable),
		sim.Command[Strike]("strike", sim.Durable),
		sim.Command[Pause]("pause", sim.Durable),
		sim.Command[FormTeam]("formTeam", sim.Durable),
		sim.Command[EditTeam]("editTeam", sim.Durable),
		sim.Command[AddOfficer]("addOfficer", sim.Durable),
		sim.Command[RemoveOfficer]("removeOfficer", sim.Durable),
		sim.Command[ClearTeam]("clearTeam", sim.Durable),
	},
	Worlds: []sim.Kind{{
		Name: "centre", TickRate: 20, Persistent: true, Grace: 5 * time.Minute,
		Systems: []sim.System{repair},
		Handlers: []sim.Handler{
			sim.OnStart(func(w *sim.World) { build(w, "Meridian") }),
			sim.OnJoin(toLobby),
			sim.OnCommand(sit), sim.OnCommand(stand),
			directing(launch), directing(retire), directing(strike), directing(pause),
			sim.OnCommand(formTeam), sim.OnCommand(editTeam), sim.OnCommand(clearTeam),
			sim.OnCommand(addOfficer), sim.OnCommand(removeOfficer),
		},
	}},
}

//go:embed web
var web embed.FS

func main() { orrery.Main(game, orrery.Options{Web: web, Bot: play}) }
