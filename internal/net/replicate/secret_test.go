package replicate_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

func TestOutsidersBytesAreTheSameWhateverTheSecretsAre(t *testing.T) {
	play := func(secret int) (insider, outsider [][]byte) {
		r := newRig(t)
		red := sim.ListOf("red")
		ann := r.join(middleOf(0, 0), motion.Velocity{X: 100}, sim.Viewer{Groups: red})
		bob := r.join(middleOf(1, 0), motion.Velocity{Y: 100}, sim.Viewer{Groups: sim.ListOf("blue", "")})
		bag, gem, spy, badge := r.Spawn(), r.Spawn(sim.Public{}), r.Spawn(sim.Audience{Groups: red}), r.Spawn(sim.Public{})
		ghost := r.Spawn(sim.Audience{Groups: sim.ListOf("")})
		for child, parent := range map[sim.Entity]sim.Entity{bag: ann.self, gem: bag, badge: spy} {
			same(t, "SetParent", r.SetParent(child, parent), nil)
		}
		for i := range 60 {
			if i%secret == 0 { // when they change is a secret too
				label := Label{Text: strings.Repeat("x", secret+i)}
				r.Add(ann.self, Secret{secret * i}, Plan{secret})
				for _, e := range []sim.Entity{bag, gem, spy, badge, ghost} {
					r.Add(e, label, middleOf(i*secret%3, 0))
				}
				sim.Send(r.World, ann.self, Note{label.Text})
			}
			bob.stalled = i%10 > 6
			r.step(1)
		}
		return ann.updates, bob.updates
	}
	insider, outsider := play(2)
	otherInsider, otherOutsider := play(7)
	same(t, "the outsider's bytes", otherOutsider, outsider)
	if reflect.DeepEqual(insider, otherInsider) {
		t.Error("the secrets did not reach the insider either")
	}
}

func TestPlayerWhoLeavesAGroupWhileStalledGetsNothingOfItAfterwards(t *testing.T) {
	for _, kicked := range []bool{false, true} {
		play := func(secret string) [][]byte {
			r := newRig(t)
			ann := r.join(sim.Viewer{Groups: sim.ListOf("red")})
			orders := r.Spawn(Label{}, sim.Audience{Groups: sim.ListOf("red")})
			r.step(1)
			ann.stalled = true
			r.Add(ann.self, sim.Viewer{})
			r.Add(orders, Label{Text: secret})
			sim.Broadcast(r.World, Note{})
			if kicked {
				r.Kick(ann.self, "")
			}
			r.step(1)
			ann.stalled = false
			r.step(1)
			return append(ann.updates, ann.reliables)
		}
		same(t, "bytes", play("attack at dawn"), play("wait"))
	}
}
