package players_test

import (
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

type (
	Item struct{ Serial int }
	// Mint is a durable command that makes an item, and Give passes the player's items to another.
	Mint struct{ Serial int }
	Give struct{}
	// Cheer is a durable command that does nothing.
	Cheer struct{}
	// Go travels, and Wait queues, with everyone in the world if All is set.
	Go struct {
		Kind         string
		All, Private bool
	}
	Wait struct{ All bool }
	// End is "home", "finish", "close" or "kick".
	End struct{ How string }
	// Beat is sent to each player in each tick.
	Beat struct{ Stay, Tick int }
)

// story is a game that uses all that a directory does, and what it has seen happen.
type story struct {
	t          testing.TB
	barred     map[string]bool // the kinds whose OnAdmit refuses
	unloadable map[string]bool
	setbacks   []string
	leavers    []sim.PlayerID

	ticking   *room
	stays     map[string]int
	minted    map[int]*room // where each was last made
	promised  map[int]bool  // whether its answer said that it was made, if it said either
	mayReturn map[string]bool
	newcomers map[*room]map[tick.Seat]bool
	seated    map[tick.Seat]string
	sent      map[tick.Seat]bool // were asked to travel, and so did not go home
}

func newStory(t testing.TB) *story {
	return &story{
		t: t, barred: map[string]bool{}, unloadable: map[string]bool{}, stays: map[string]int{}, minted: map[int]*room{},
		promised: map[int]bool{}, mayReturn: map[string]bool{}, newcomers: map[*room]map[tick.Seat]bool{}, seated: map[tick.Seat]string{},
		sent: map[tick.Seat]bool{},
	}
}

func (s *story) game() sim.Game {
	kinds := []sim.Kind{
		{Name: "hub", Persistent: true, MaxPlayers: 3, Copies: true},
		{Name: "cave", MaxPlayers: 2},
		{Name: "tent", Unsaved: true},
		{Name: "duel", MaxPlayers: 3},
		{Name: "park", Persistent: true},
	}
	for i := range kinds {
		k := &kinds[i]
		k.TickRate, k.MaxSpectators, k.Grace, k.Linger, k.Systems = rate, 1, 6*time.Second, 3*time.Second, []sim.System{s.beat}
		k.Handlers = []sim.Handler{
			sim.OnAdmit(s.admit), sim.OnCommand(s.mint), sim.OnCommand(give), sim.OnCommand(travel), sim.OnCommand(wait), sim.OnCommand(end),
			sim.OnCommand(func(*sim.World, sim.Entity, Cheer) error { return nil }),
			sim.OnLeave(func(w *sim.World, e sim.Entity, _ sim.LeaveReason) { s.leavers = append(s.leavers, w.PlayerID(e)) }),
			sim.OnTravelFailed(func(_ *sim.World, _ []sim.Entity, reason error) { s.setbacks = append(s.setbacks, reason.Error()) }),
		}
	}
	return sim.Game{Name: "test", Worlds: kinds, Queues: []sim.Queue{{Name: "duel", Kind: "duel", Min: 2, Max: 3}}, Types: []sim.Type{
		sim.Component[Item]("item"), sim.Command[Mint]("mint", sim.Durable), sim.Command[Give]("give"), sim.Command[Go]("go"),
		sim.Command[Wait]("wait"), sim.Command[End]("end", sim.ForSpectators), sim.Event[End]("end"), sim.Message[Beat]("beat"),
		sim.Command[Cheer]("cheer", sim.Durable, sim.ForSpectators),
	}}
}

func (s *story) admit(w *sim.World, _ sim.Login) error {
	if s.barred[w.ID().Kind] {
		return errors.New("barred")
	}
	return nil
}

func (s *story) beat(w *sim.World) {
	for _, player := range w.Players() {
		sim.Send(w, player, Beat{s.stays[string(w.PlayerID(player))], int(w.Tick())})
	}
}

func (s *story) mint(w *sim.World, player sim.Entity, m Mint) error {
	if w.ID().Kind == "tent" {
		return errors.New("it would not last")
	}
	if before := s.minted[m.Serial]; before != nil && !before.failed {
		s.t.Fatalf("item %d was made twice", m.Serial)
	}
	s.minted[m.Serial] = s.ticking
	return w.SetParent(w.Spawn(Item(m)), player)
}

func (s *story) answered(command any, code wire.Code) {
	if m, ok := command.(Mint); ok && (code == "" || code == wire.Left || code == wire.Rejected) {
		s.promised[m.Serial] = code == ""
	}
}

func give(w *sim.World, player sim.Entity, _ Give) (err error) {
	for _, item := range w.Children(player) {
		err = errors.Join(err, w.SetParent(item, w.Players()[0]))
	}
	return err
}

func party(w *sim.World, player sim.Entity, all bool) []sim.Entity {
	if all {
		return w.Players()
	}
	return []sim.Entity{player}
}

func travel(w *sim.World, player sim.Entity, g Go) error {
	if g.Private {
		return w.Travel(sim.Private(g.Kind), party(w, player, g.All)...)
	}
	return w.Travel(sim.WorldID{Kind: g.Kind}, party(w, player, g.All)...)
}

func wait(w *sim.World, player sim.Entity, q Wait) error {
	return w.Enqueue("duel", sim.Ticket{Mode: "swords"}, party(w, player, q.All)...)
}

func end(w *sim.World, player sim.Entity, e End) error {
	switch e.How {
	case "home":
		w.SendHome(player)
	case "finish":
		sim.Finish(w, e)
	case "close":
		w.Close("")
	default:
		w.Kick(player, "")
	}
	return nil
}

func (s *story) before(m *room, in tick.In) {
	s.ticking = m
	if s.newcomers[m] == nil {
		s.newcomers[m] = map[tick.Seat]bool{}
	}
	for _, leave := range in.Leaves {
		s.sent[leave.Seat] = true
	}
	for _, join := range in.Joins {
		s.stays[join.Player]++
		s.seated[join.Seat] = join.Player
		if !join.HeldHere && !join.SkipAdmit && !join.Spectator && !s.mayReturn[join.Player] {
			s.newcomers[m][join.Seat] = true
		}
		s.mayReturn[join.Player], s.sent[join.Seat] = true, false // until they leave in good order
	}
}

// after checks MaxPlayers, against those who are not coming home or coming back.
func (s *story) after(m *room, out *tick.Out) {
	for _, leave := range out.Left {
		delete(s.newcomers[m], leave.Seat)
		s.mayReturn[s.seated[leave.Seat]] = leave.Cause == tick.Travelled && !s.sent[leave.Seat]
	}
	if most := m.place.Kind.MaxPlayers; most > 0 && len(s.newcomers[m]) > most {
		s.t.Fatalf("%v has let in %d newcomers", m.place.ID, len(s.newcomers[m]))
	}
}

// checkPlaces sees that nobody is in two worlds.
func (s *story) checkPlaces(rooms []*room) {
	places := map[sim.PlayerID]*room{}
	for _, m := range rooms {
		if m.world == nil {
			continue
		}
		for _, e := range append(m.sim().Players(), m.sim().Spectators()...) {
			id := m.sim().PlayerID(e)
			if other := places[id]; other != nil {
				s.t.Fatalf("%s is in %v and %v", id, other.place.ID, m.place.ID)
			}
			places[id] = m
		}
	}
}
