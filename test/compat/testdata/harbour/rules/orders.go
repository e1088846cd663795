package rules

import (
	"errors"
	"strings"
	"time"

	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

const soon = 100 * time.Millisecond

var palmsByCarving = sim.IndexBy(func(p Palm) string { return p.Carving })

func obey(w *sim.World, player sim.Entity, order Order) error {
	switch order.Verb {
	case Sign:
		sailor := sim.Col[Sailor](w).Mut(player)
		sailor.Name = order.Text
		sim.Col[Item](w).Set(sailor.Worn, Item{Name: order.Text + "'s ring"})
	case Promote:
		sailor := sim.Col[Sailor](w).Mut(player)
		if sailor.Rank == Captain {
			return errors.New("there is nothing above a captain")
		}
		sailor.Rank, sailor.Title = sailor.Rank+1, sim.Some(order.Text)
		sim.Col[Purse](w).Mut(player).Coins += 7
	case Give:
		sim.PostTo(w, sim.PlayerID(order.Text), Parcel{Name: "from " + sim.Col[Sailor](w).Get(player).Name})
	case Log:
		sim.Emit(w, Entry{Text: order.Text})
	case Moor: // the pause keeps the timers pending, however long it lasts
		sim.At(w, 0, time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC), Bell{Name: "date"})
		sim.After(w, 0, soon, Bell{Name: "world"})
		sim.After(w, player, 2*soon, Bell{Name: "sailor"})
		w.SetPaused(true)
	case CastOff:
		w.SetPaused(false)
	case Maroon:
		for _, palm := range palmsByCarving.Find(w, "") {
			sim.Col[Palm](w).Set(palm, Palm{Carving: order.Text})
			sim.After(w, palm, soon, Bell{Name: "palm"})
		}
		w.Teleport(player, space.Vec{X: -50_000.5, Y: 70_000})
		w.SetPaused(true)
	case Return:
		w.Teleport(player, space.Vec{})
	case Ask:
		sim.Request(w, 0, time.Minute, Question{Day: 1})
	case Race:
		return w.Enqueue("race", sim.Ticket{Mode: order.Text, Rating: 1500.5}, player)
	case Sail:
		return w.Travel(worldNamed(order.Text), player)
	case Host:
		return w.Travel(sim.Private("regatta"), player)
	case Advertise:
		w.SetLabel(order.Text)
	case Retire:
		w.SendHome(player)
	case Ship:
		sim.Post(w, worldNamed(order.Text), Parcel{Name: "cargo"})
	case Wonder:
		sim.Request(w, player, 5*time.Second, Question{Day: 2})
	case Promise:
		w.Add(player, Errand{Due: sim.After(w, player, 1000*time.Hour, Bell{Name: "errand"})})
	case Recant:
		if !w.Cancel(sim.Col[Errand](w).Get(player).Due) {
			return errors.New("there is no errand")
		}
	}
	return nil
}

// worldNamed takes "kind" or "kind/key".
func worldNamed(name string) sim.WorldID {
	kind, key, _ := strings.Cut(name, "/")
	return sim.WorldID{kind, key}
}
