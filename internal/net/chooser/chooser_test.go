package chooser

import (
	"math/rand/v2"
	"testing"
	"time"
)

const period = 250 * time.Millisecond

// server is a model of one core, whose load is its own work and a cost for each granted link.
type server struct {
	Chooser
	now     time.Time
	cpu     time.Duration
	work    float64
	cost    float64
	links   []*Link
	lossy   int // The first so many links lose a packet in a third of the rounds.
	random  *rand.Rand
	changes int // How many times a link has been granted datagrams or lost them.
}

func newServer(links, lossy int, work, cost float64) *server {
	s := &server{now: time.Unix(1e9, 0), work: work, cost: cost, lossy: lossy, random: rand.New(rand.NewPCG(1, 2))}
	for range links {
		s.links = append(s.links, new(Link))
	}
	return s
}

func (s *server) granted() (count int) {
	for _, link := range s.links {
		if link.Granted() {
			count++
		}
	}
	return count
}

func (s *server) busy() float64 { return min(s.work+s.cost*float64(s.granted()), 1) }

func (s *server) run(d time.Duration) {
	for range d / period {
		before := make([]bool, len(s.links))
		for i, link := range s.links {
			before[i] = link.Granted()
			if i < s.lossy && s.random.IntN(3) == 0 {
				link.Observed = Observation{Stalled: true, LostPacket: link.Granted()}
			}
		}
		s.now = s.now.Add(period)
		noise := 0.9 + 0.2*s.random.Float64()
		s.cpu += time.Duration(s.busy() * noise * float64(period))
		s.Round(s.now, Usage{CPU: s.cpu, Cores: 1}, s.links)
		for i, link := range s.links {
			if link.Granted() != before[i] {
				s.changes++
			}
		}
	}
}

func (s *server) want(t *testing.T, granted int) {
	t.Helper()
	if got := s.granted(); got != granted {
		t.Fatalf("%d links have datagrams at a load of %.2f, want %d", got, s.busy(), granted)
	}
}

func TestIdleServerServesEveryoneAndBusyOneOnlyLossyLinks(t *testing.T) {
	s := newServer(50, 5, 0.05, 0.001)
	s.run(time.Second)
	s.want(t, 50)
	s.work = 0.6
	s.run(10 * time.Second)
	s.want(t, 5)
	s.work = 1
	s.run(10 * time.Second)
	s.want(t, 0)
	if !s.Saturated() {
		t.Error("the server does not count as saturated")
	}
	s.work = 0.05
	s.run(15 * time.Second)
	s.want(t, 50)
	if s.Saturated() {
		t.Error("the server still counts as saturated")
	}
}

func TestLoadSettlesWithinItsBudgetWhateverDatagramsCostAndHoweverManyClaimLoss(t *testing.T) {
	for _, cost := range []float64{0.0005, 0.002, 0.006} {
		for lossy, b := range map[int]budget{0: cleanBudget, 2000: lossyBudget} {
			s := newServer(2000, lossy, 0.1, cost)
			s.run(time.Minute)
			s.changes = 0
			s.run(2 * time.Minute)
			if busy := s.busy(); busy > b.revokeAbove || busy < b.grantBelow-0.05 || s.changes > s.granted()/10 {
				t.Errorf("at a cost of %v with %d lossy links, the load is %.2f after %d changes", cost, lossy, busy, s.changes)
			}
		}
	}
}

func TestOneStallEarnsDatagramsButOnlyLossKeepsThem(t *testing.T) {
	s := newServer(1, 0, 0.5, 0)
	s.run(5 * time.Second)
	for _, hold := range []time.Duration{firstHold, 2 * firstHold} {
		for range hold / period {
			s.links[0].Observed.Stalled = true
			s.run(period)
			s.want(t, 1)
		}
		s.run(period)
		s.want(t, 0)
	}
}

func TestDistantLinkIsTriedOnDatagramsOnce(t *testing.T) {
	s := newServer(1, 0, 0.5, 0)
	s.run(5 * time.Second)
	for range time.Minute / period {
		s.links[0].Observed.RoundTrip = longRoundTrip
		s.run(period)
	}
	if s.changes != 2 {
		t.Errorf("the link changed %d times, want there and back", s.changes)
	}
}

func TestStallThatEveryLinkSharesEarnsNothing(t *testing.T) {
	s := newServer(500, 0, 0.5, 0.001)
	s.run(5 * time.Second)
	for _, link := range s.links {
		link.Observed.Stalled = true
	}
	s.run(time.Second)
	s.want(t, 0)
}

func TestLinkWhoseDatagramsFailWaitsLongerEachTimeUntilTheyHaveWorked(t *testing.T) {
	s := newServer(1, 0, 0, 0)
	s.run(time.Second)
	fail := func(wait time.Duration) {
		t.Helper()
		s.links[0].Observed.Failed = true
		s.run(wait)
		s.want(t, 0)
		s.run(period)
		s.want(t, 1)
	}
	fail(firstWait)
	fail(4 * firstWait)
	fail(16 * firstWait)
	s.run(steadyTime)
	fail(firstWait)
}
