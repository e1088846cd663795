package simulation_test

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/client"
)

// rideOutAnOutage takes the store away from all servers for as long as a fail-over takes. It first lets
// the other faults pass, so that nothing excuses a rollback. The players go on playing as it begins.
func (s *story) rideOutAnOutage() {
	for _, site := range s.sites {
		site.server.db.trap = nil
	}
	s.replayKills = 0
	time.Sleep(time.Until(s.troubled))
	s.calm = true
	s.await("the servers are well before the outage", s.unready)
	time.Sleep(2 * longest) // By now every dead node has been evicted, and every client is back.
	s.await("the servers are still well", s.unready)
	s.calm = false

	s.note("OUTAGE")
	s.ridingOut = true
	lapses := s.Counts["lapsed lease"]
	length := time.Minute + rand.N(90*time.Second)
	refuses := rand.N(2) == 0
	for _, site := range s.sites {
		// Some servers find the new database later than others.
		outage := spell{until: time.Now().Add(length + upTo(20*time.Second)), share: 1}
		if refuses {
			site.server.db.failing = outage
		} else {
			site.server.db.stalled = outage
		}
	}
	time.Sleep(stormTime)
	s.calm = true
	s.checkFrozen(length - stormTime)
	s.await("the servers are well after the outage", s.unready)
	time.Sleep(longest)

	// With no lease lost, no run is spoiled. The checks of runs and of commands then allow no rollback.
	if s.Counts["lapsed lease"] != lapses {
		s.fail("outage", "a node lost its lease")
	}
	s.ridingOut = false
	s.count("outage ridden out")
}

// checkFrozen waits for a time, in which no node of a cluster may tick. A lone server needs no lease.
func (s *story) checkFrozen(d time.Duration) {
	began := time.Now()
	time.Sleep(d)
	for _, r := range s.runs.all {
		if len(s.sites) > 1 && r.ticked.After(began) {
			s.fail("outage", "%s ticked without a lease", r)
		}
	}
}

// checkRidesOut takes the reason why a client has lost its connection, or nil.
func (p *player) checkRidesOut(cause error) {
	refusal, refused := errors.AsType[*client.Error](cause)
	if p.ridingOut && refused && refusal.Code == "timeout" {
		p.fail("outage", "%s timed out: %v", p.name, cause)
	}
}
