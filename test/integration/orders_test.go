package integration_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// glimpse is some of what the console is told of one world.
type glimpse struct {
	Tick, Time, Entities int
	Paused               bool
	Chart                struct{ Dots, Awake [][]float64 }
	Times                struct {
		Ticks int
		Code  map[string]float64
	}
	Bytes struct{ Components map[string]float64 }
}

func (s *stage) glimpse(world string) glimpse {
	s.t.Helper()
	return decoded[glimpse](s.t, s.operate("world", `{"world":"`+world+`"}`))
}

func orderFor(world string, e sim.Entity, action, component, fields string) string {
	return fmt.Sprintf(`{"world":%q,"entity":%d,"action":%q,"component":%q,"fields":%s}`, world, e, action, component, fields)
}

func (s *stage) steer(world, action string) {
	s.t.Helper()
	s.operate("order", `{"world":"`+world+`","action":"`+action+`"}`)
}

func (s *stage) inspect(world string, e sim.Entity) string {
	s.t.Helper()
	return s.operate("entity", fmt.Sprintf(`{"world":%q,"entity":%d}`, world, e))
}

func TestPausedWorldMovesOneTickForEachStepAndThenResumes(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "0")
		must(t, ann.Input(motion.Steering{X: 1}))
		time.Sleep(time.Second)
		s.steer("yard/0", "pause")
		paused := s.glimpse("yard/0")
		wantError(t, ann.Command(t.Context(), Order{Verb: "add", N: 1}), client.Error{Code: "rejected", Reason: "paused by an operator"})
		wantText(t, s.operate("worlds", ""), `"state":"paused"`)
		for steps := range 3 {
			time.Sleep(time.Second)
			now := s.glimpse("yard/0")
			wantEqual(t, "world time", now.Time, paused.Time+steps)
			wantEqual(t, "where she is", now.Chart.Dots[0][1], paused.Chart.Dots[0][1]+float64(10*steps))
			s.steer("yard/0", "step")
		}
		wantEqual(t, "who one who joins in the pause sees", names(s.join("bob", "0").View()), "ann bob")
		s.steer("yard/0", "resume")
		s.do(ann, Order{Verb: "add", N: 1})
		if now := s.glimpse("yard/0"); now.Paused || now.Time <= paused.Time+3 {
			t.Errorf("it has not resumed: %+v", now)
		}
	})
}

func TestEditChangesOnlyItsFieldsAndReachesClients(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "0")
		self := ann.View().Self()
		s.operate("order", orderFor("yard/0", self, "set", "guest", `{"tally":7}`))
		s.operate("order", orderFor("yard/0", self, "remove", "speed", "null"))
		s.operate("order", orderFor("yard/0", self, "add", "audience", "{}"))
		s.operate("order", orderFor("yard/0", self, "remove", "audience", "null"))
		time.Sleep(time.Second)
		wantEqual(t, "what she sees", fmt.Sprint(names(ann.View()), tally(ann.View())), "ann7")
		components := decoded[struct{ Components map[string]any }](t, s.inspect("yard/0", self)).Components
		wantEqual(t, "what she has", fmt.Sprint(components["guest"], components["speed"]), "map[name:ann tally:7] <nil>")
		s.log.await(t, "operator gave an order", "action=set", `tally\":7`)
	})
}

func TestEditThatCannotBeMadeSaysWhyAndChangesNothing(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		self := s.join("ann", "0").View().Self()
		before := s.inspect("yard/0", self)
		for _, c := range []struct {
			e                               sim.Entity
			action, component, fields, want string
		}{
			{self, "set", "guest", `{"name":"x","tally":1e10}`, "guest: tally is 1e10, which is not a whole number"},
			{self, "set", "guest", `{"name":"x","age":3}`, "guest: age is not a field"},
			{self, "set", "guest", fmt.Sprintf(`{"name":"%09000d"}`, 0), "name has 9000 characters"},
			{self, "set", "guest", `[]`, "not an object"},
			{self, "set", "position", `{"x":"NaN"}`, "x is not a finite number"},
			{self, "set", "standing", `{}`, "kept by the engine"},
			{self, "set", "chores", `{}`, "can have nothing named"},
			{self, "set", "audience", `{}`, "has no audience"},
			{self, "add", "guest", `{}`, "already has guest"},
			{self, "add", "parent", fmt.Sprintf(`{"entity":%d}`, self), "a player cannot be put inside"},
			{self, "destroy", "", "null", "kick them instead"},
			{self, "melt", "", "null", "is no action"},
			{1, "remove", "chores", "null", "a resource cannot be added or removed"},
			{1, "destroy", "", "null", "dead or asleep"},
			{999, "set", "guest", `{}`, "entity 999 is dead or asleep"},
		} {
			wantText(t, s.operateFor(http.StatusUnprocessableEntity, "order", orderFor("yard/0", c.e, c.action, c.component, c.fields)), c.want)
		}
		wantEqual(t, "the player", s.inspect("yard/0", self), before)
	})
}

func TestWatchedAndEditedWorldIsSavedAndReplaysExactly(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		s.rules, s.options.Record = heath(faceValue), t.TempDir()
		ann := s.join("ann", "0")
		must(t, ann.Input(motion.Steering{X: 1}))
		time.Sleep(time.Second)
		before := s.glimpse("heath/0")
		wantEqual(t, "awake sectors", len(before.Chart.Awake) > 0, true)
		self, bush := ann.View().Self(), ann.View().Self()+1
		s.operate("order", orderFor("heath/0", self, "set", "basket", `{"berries":40}`))
		s.steer("heath/0", "pause")
		s.operate("order", orderFor("heath/0", 1, "set", "harvest", `{"berries":50}`))
		s.operate("order", orderFor("heath/0", bush, "destroy", "", "null"))
		s.operate("order", orderFor("heath/0", bush+1, "add", "parent", fmt.Sprintf(`{"entity":%d}`, self)))
		wantText(t, s.inspect("heath/0", self), fmt.Sprintf(`"children":{"rows":[%d]`, bush+1))
		wantEqual(t, "entities", s.glimpse("heath/0").Entities, before.Entities-1)
		s.steer("heath/0", "step")
		s.steer("heath/0", "resume")
		s.operate("order", orderFor("heath/0", self, "set", "position", `{"y":5000}`))
		time.Sleep(time.Second)

		wantEqual(t, "berries in the replay", sim.Res[Harvest](orrerytest.Replay(t, s.rules, s.recordings()[0])).Berries, 50)
		_, exported, _ := runReplayLine(t, s.rules, "export", "--data", s.options.Data)
		wantText(t, exported, `"basket":{"berries":40}`, `"harvest":{"berries":50`, `"y":5000`)
	})
}

func TestLookingAtAnIdleWorldCausesNoTick(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		s.join("ann", "0").Close()
		time.Sleep(3 * time.Second)
		before := s.glimpse("yard/0").Tick
		time.Sleep(time.Second)
		wantEqual(t, "the tick", s.glimpse("yard/0").Tick, before)
		wantText(t, s.operate("worlds", ""), `"state":"idle"`)
	})
}

func TestCallToAStuckWorldEndsWithThatWorld(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		s.stick(s.join("ann", "0"))
		wantText(t, s.operate("worlds", ""), `"yard/0"`)
		wantText(t, s.operateFor(http.StatusNotFound, "world", `{"world":"yard/0"}`), "the world has ended")
	})
}

func TestConsoleSaysWhereAWorldsTimeAndBytesGo(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann, _ := s.join("ann", "0"), s.join("bob", "0")
		s.do(ann, Order{Verb: "dawdle", N: 4})
		time.Sleep(time.Second)
		before := s.glimpse("yard/0")
		s.operate("order", orderFor("yard/0", ann.View().Self(), "set", "guest", fmt.Sprintf(`{"name":"%0100d"}`, 0)))
		time.Sleep(2 * time.Second)
		after := s.glimpse("yard/0")
		const chores = "integration_test.chores"
		wantEqual(t, "ms in chores", after.Times.Code[chores]-before.Times.Code[chores], float64(4*(after.Times.Ticks-before.Times.Ticks)))
		wantEqual(t, "ms in Move", after.Times.Code["motion.Move"], 0)
		if bytes := after.Bytes.Components; bytes["guest"] < 200 || bytes["guest"] > 210 || bytes["position"] > 2 {
			t.Errorf("a name of 100 bytes went to two clients, and the console says %v", bytes)
		}
		wantText(t, s.operate("worlds", `{"filter":"YARD/"}`), `"players":2`, `"entities":2`, `"tick":4,`)
	})
}
