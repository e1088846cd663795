package lease

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// scene is a registry's nodes, as node 2 sees them by a clock of its own.
type scene struct {
	*Roster
	now   time.Time
	nodes []store.Node
}

func newScene(clock time.Time) *scene {
	s := &scene{Roster: NewRoster(2, clock), now: clock}
	for id := range store.NodeID(3) {
		s.nodes = append(s.nodes, store.Node{ID: id + 1, URL: fmt.Sprint("node", id+1), Beat: 1})
	}
	s.run(BeatPeriod)
	return s
}

// run renews for a time, in which all beat but the silent.
func (s *scene) run(d time.Duration, silent ...store.NodeID) {
	for range d / BeatPeriod {
		s.now = s.now.Add(BeatPeriod)
		for i := range s.nodes {
			if !slices.Contains(silent, s.nodes[i].ID) {
				s.nodes[i].Beat++
			}
		}
		s.Renewed(s.now, s.now, s.nodes)
	}
}

func TestSilentNodeIsAvoidedAndThenEvictedWhateverTheClocksSay(t *testing.T) {
	for _, skew := range []time.Duration{0, 40 * 365 * 24 * time.Hour, -time.Hour} {
		s := newScene(time.Unix(1e9, 0).Add(skew))
		victim := NewRoster(1, s.now) // whose last renewal was sent no later than it was seen
		s.run(quietTime, 1)
		if s.URL(1) != "" || len(s.Peers()) != 1 || s.Place(false, 2, 3) != 0 {
			t.Errorf("clients or worlds are still sent to it")
		}
		s.run(LeaseTime-quietTime-BeatPeriod, 1)
		if len(s.Overdue()) > 0 {
			t.Errorf("it is expelled early")
		}
		s.run(BeatPeriod, 1)
		if len(s.Overdue()) != 1 || s.Overdue()[0] != s.nodes[0] || !victim.Expiry().Before(s.now) {
			t.Errorf("overdue are %v at %v, and it runs until %v", s.Overdue(), s.now, victim.Expiry())
		}
	}
}

func TestOutageOfTheRegistryCountsAgainstNobody(t *testing.T) {
	s := newScene(time.Unix(1e9, 0))
	s.now = s.now.Add(4 * time.Second)
	s.run(LeaseTime, 1, 3)
	if len(s.Overdue()) > 0 {
		t.Errorf("%v had no time to come back", s.Overdue())
	}
	s.run(BeatPeriod, 1)
	if len(s.Overdue()) != 1 {
		t.Errorf("overdue are %v", s.Overdue())
	}
}

func TestNodeThatWasFrozenWaitsLongerOnlyForThoseThatHaveNotComeBack(t *testing.T) {
	s := newScene(time.Unix(1e9, 0))
	s.now = s.now.Add(2 * time.Minute)
	s.run(2*BeatPeriod, 1)
	s.run(LeaseTime, 1, 3)
	if overdue := s.Overdue(); len(overdue) != 1 || overdue[0].ID != 3 {
		t.Errorf("node 3 came back and then died, but overdue are %v", overdue)
	}
	s.run(returnTime-LeaseTime-2*BeatPeriod, 1)
	if len(s.Overdue()) > 0 {
		t.Errorf("%v had no time to come back", s.Overdue())
	}
	s.run(BeatPeriod, 1)
	if len(s.Overdue()) != 1 {
		t.Errorf("overdue are %v", s.Overdue())
	}
}

func TestWorldsGoToTheLeastLoadedAndABurstIsSpread(t *testing.T) {
	s := newScene(time.Unix(1e9, 0))
	s.nodes[0].Players = 7
	s.run(BeatPeriod)
	var chosen []store.NodeID
	for range 7 {
		chosen = append(chosen, s.Place(false))
	}
	if got := fmt.Sprint(chosen); got != "[2 3 2 3 2 3 1]" {
		t.Error(got)
	}
	s.Unplace(3)
	if s.Place(false) != 3 {
		t.Error("a choice that came to nothing still counts")
	}
}

func TestSavedWorldsPreferTheBuildThatReadsMost(t *testing.T) {
	s := newScene(time.Unix(1e9, 0))
	s.nodes[0].Players, s.nodes[1].SchemaMismatches, s.nodes[2].SchemaMismatches = 100, 1, 1
	s.run(BeatPeriod)
	if s.Place(true) != 1 || s.Place(false) != 2 || s.Place(true, 1) != 3 {
		t.Error("wrong node")
	}
}

func TestNewerBuildKeepsItsNewWorldsOffOlderOnes(t *testing.T) {
	s := newScene(time.Unix(1e9, 0))
	s.nodes[0].SchemaMismatches, s.nodes[1].Players, s.nodes[2].Players = 1, 100, 50
	s.run(BeatPeriod)
	if s.Place(false) != 3 || s.ReadsMore(1) || s.ReadsMore(3) {
		t.Error("wrong node")
	}
}

func TestOldestNodeThatIsNotDrainingLeadsAndTakesWorlds(t *testing.T) {
	s := newScene(time.Unix(1e9, 0))
	if s.Leads() {
		t.Error("it leads ahead of an older one")
	}
	s.nodes[0].Draining = true
	s.run(BeatPeriod)
	if !s.Leads() || s.Place(false, 2, 3) != 0 {
		t.Error("the draining node still counts")
	}
}
