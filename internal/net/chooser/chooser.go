// Package chooser decides which of a server's clients get their frames as datagrams. Datagrams cost
// several times as much CPU as a WebSocket, and help only where packets are lost. So they go to
// lossy links while the server can afford them, and to the other links while it is nearly idle.
//
// The package does no I/O and reads no clock.
package chooser

import (
	"math"
	"slices"
	"time"
)

// budget is the load up to which a class of links gets datagrams. A load is the share of the
// server's cores that is in use. Between the two levels nothing changes, so that links do not go
// back and forth.
type budget struct{ grantBelow, revokeAbove float64 }

var (
	lossyBudget = budget{grantBelow: 0.8, revokeAbove: 0.9}
	cleanBudget = budget{grantBelow: 0.25, revokeAbove: 0.35}
)

const (
	// pathCost is a guess at the share of one core that a client's datagrams take. It only sets how
	// many links change in one round, since the load is measured again afterwards. It is high, so
	// that a round does not overshoot on a slow machine.
	pathCost = 0.004
	// maxGrants is how many links get datagrams in one round, for each core. Each costs a handshake.
	maxGrants = 32
	// averagingTime is roughly how long the load and the number of stalls are averaged over.
	averagingTime = time.Second

	// If more links stall in one round than minSharedStall plus sharedStallRatio times the usual
	// number, the cause is the server or its own network.
	minSharedStall   = 10
	sharedStallRatio = 2

	// A server is saturated once its load has been over lossyBudget for saturationTime.
	saturationTime = 5 * time.Second
)

// Chooser holds what a server knows of its load. One goroutine owns it and its links.
type Chooser struct {
	lastRound   time.Time
	lastCPU     time.Duration
	load        float64   // The average, corrected by the expected cost of each change.
	usualStalls float64   // The average number of links that stall in a round.
	affordedAt  time.Time // When the load was last within lossyBudget.
}

// Usage is a reading of the server's processor.
type Usage struct {
	CPU   time.Duration // All the CPU time that the process has used.
	Cores float64       // How many cores it may use. Under a quota, that may be a fraction.
}

// Round takes what has been observed of each link, and decides which of them are granted datagrams.
// Call it a few times a second.
func (c *Chooser) Round(now time.Time, usage Usage, links []*Link) {
	elapsed := now.Sub(c.lastRound)
	used := usage.CPU - c.lastCPU
	isFirst := c.lastRound.IsZero()
	c.lastRound = now
	c.lastCPU = usage.CPU
	if isFirst || elapsed <= 0 {
		c.affordedAt = now
		return
	}
	latest := used.Seconds() / elapsed.Seconds() / usage.Cores
	weight := 1 - math.Exp(-elapsed.Seconds()/averagingTime.Seconds())
	c.load += weight * (latest - c.load)
	if c.load <= lossyBudget.revokeAbove {
		c.affordedAt = now
	}
	c.judge(now, links, weight)

	r := round{Chooser: c, now: now, cost: pathCost / usage.Cores}
	r.grantsLeft = int(math.Ceil(maxGrants * usage.Cores))
	r.surge = max(latest-c.load, 0)
	var lossy, clean []*Link
	for _, link := range links {
		if link.isLossy(now) {
			lossy = append(lossy, link)
		} else {
			clean = append(clean, link)
		}
	}
	r.revoke(clean, cleanBudget)
	r.revoke(lossy, lossyBudget)
	r.grant(lossy, lossyBudget)
	r.grant(clean, cleanBudget)
}

// Saturated reports whether the server has been over its budget for a while, so that taking
// datagrams away has not been enough.
func (c *Chooser) Saturated() bool { return c.lastRound.Sub(c.affordedAt) >= saturationTime }

// judge updates each link from what has been observed of it. A stall that many links share is not
// held against any of them. Those that are really lossy soon stall again.
func (c *Chooser) judge(now time.Time, links []*Link, weight float64) {
	stalls := 0.0
	for _, link := range links {
		if link.Observed.Stalled && !link.granted {
			stalls++
		}
	}
	shared := stalls > minSharedStall+sharedStallRatio*c.usualStalls
	c.usualStalls += weight * (stalls - c.usualStalls)
	for _, link := range links {
		if shared {
			link.Observed.Stalled = false
		}
		link.update(now)
	}
}

// round is the state of one call of Round.
type round struct {
	*Chooser
	now        time.Time
	cost       float64 // The load that one client's datagrams are expected to add.
	surge      float64 // How far the latest load is above the average.
	grantsLeft int
}

// revoke takes datagrams away if the load is over a budget, until it is expected to be well within
// it. The links that got them last lose them first, so that a newcomer displaces nobody.
func (r *round) revoke(links []*Link, b budget) {
	if r.load <= b.revokeAbove {
		return
	}
	holders := slices.DeleteFunc(slices.Clone(links), func(l *Link) bool { return !l.granted })
	slices.SortStableFunc(holders, func(a, b *Link) int { return b.grantedAt.Compare(a.grantedAt) })
	for _, link := range holders {
		if r.load <= b.grantBelow {
			return
		}
		link.revoke(r.now)
		r.load -= r.cost
	}
}

// grant gives datagrams to as many links as a budget has room for.
func (r *round) grant(links []*Link, b budget) {
	for _, link := range links {
		if r.grantsLeft == 0 || r.load+r.surge+r.cost > b.grantBelow {
			return
		}
		if !link.granted && !r.now.Before(link.retryAt) {
			link.grant(r.now)
			r.load += r.cost
			r.grantsLeft--
		}
	}
}
