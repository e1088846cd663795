package sim_test

import (
	"math"
	"testing"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func heard(p *orrerytest.Player) (texts []string) {
	for _, m := range orrerytest.Messages[Note](p) {
		texts = append(texts, m.Value.Text)
	}
	return texts
}

func TestSendReachesOnePlayerAndBroadcastAll(t *testing.T) {
	g, w := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	sim.Send(w, ann.Entity(), Note{"psst"})
	sim.Send(w, w.Spawn(), Note{"to a stone"})
	sim.Broadcast(w, Note{"all"})
	late := g.Join("late")
	same(t, "heard", [][]string{heard(ann), heard(bob), heard(late)}, [][]string{{"psst", "all"}, {"all"}, nil})
}

func TestSendNearReachesThoseInRangeButTheExcepted(t *testing.T) {
	g, w := start(t)
	ann, edge, beyond, nowhere := g.Join("ann"), g.Join("edge"), g.Join("beyond"), g.Join("nowhere")
	w.Add(ann.Entity(), sim.Position{})
	w.Add(edge.Entity(), sim.Position{X: -300, Y: 400})
	w.Add(beyond.Entity(), sim.Position{X: 500.5})
	sim.SendNear(w, ann.Entity(), 500, Note{"near"}, ann.Entity())
	sim.SendNear(w, ann.Entity(), math.Inf(1), Note{"far"})
	sim.SendNear(w, ann.Entity(), math.NaN(), Note{"nonsense"})
	g.Step(1)
	same(t, "heard", [][]string{heard(ann), heard(edge), heard(beyond), heard(nowhere)}, [][]string{{"far"}, {"near", "far"}, {"far"}, nil})
}

func TestFuseInsideABombThatWasJustDestroyedIsStillHeard(t *testing.T) {
	g, w := start(t)
	ann, bomb, fuse := g.Join("ann"), w.Spawn(sim.Position{X: 1000}), w.Spawn()
	w.Add(ann.Entity(), sim.Position{X: 1005})
	must(t, w.SetParent(fuse, bomb))
	w.Destroy(bomb)
	sim.SendNear(w, fuse, 10, Note{"bang"})
	g.Step(1)
	same(t, "messages", orrerytest.Messages[Note](ann), []orrerytest.Message[Note]{{From: bomb, Value: Note{"bang"}}})
}

func TestSendNearKeepsToItsSendersAudience(t *testing.T) {
	g, w := start(t)
	spy, friend, foe := g.Join("spy"), g.Join("friend"), g.Join("foe")
	red := sim.ListOf("red")
	w.Add(spy.Entity(), sim.Position{}, sim.Audience{Groups: red})
	w.Add(friend.Entity(), sim.Position{}, sim.Viewer{Groups: red})
	w.Add(foe.Entity(), sim.Position{}, sim.Viewer{Groups: sim.ListOf("blue", "")})
	mine := w.Spawn(sim.Position{}, sim.Audience{Groups: red})
	w.Destroy(mine)
	sim.SendNear(w, spy.Entity(), 10, Note{"spy"})
	sim.SendNear(w, w.SpawnIn(spy.Entity()), 10, Note{"watch"})
	sim.SendNear(w, mine, 10, Note{"mine"})
	sim.SendNear(w, w.Spawn(sim.Position{}, sim.Audience{Groups: sim.ListOf("")}), 10, Note{"nobody's"})
	g.Step(1)
	same(t, "heard", [][]string{heard(spy), heard(friend), heard(foe)}, [][]string{{"spy", "watch"}, {"spy", "watch", "mine"}, nil})
}
