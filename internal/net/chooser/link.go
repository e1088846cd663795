package chooser

import "time"

const (
	// stallMemory is how long a link without datagrams counts as lossy after a stall.
	stallMemory = 2 * time.Second

	// A link whose round trip is at least longRoundTrip is tried on datagrams once, without waiting
	// for a stall. On such a link a loss hurts most, and it takes longest to see one and open a path.
	longRoundTrip = 100 * time.Millisecond

	// A link with datagrams counts as lossy until it has lost no packet for its hold. The hold
	// doubles each time that the link has been taken for clean and then stalls again.
	firstHold = 6 * time.Second
	maxHold   = 16 * firstHold

	// After its datagrams fail, a link waits before it gets them again. The wait grows fourfold with
	// each failure, and starts over once datagrams have worked for steadyTime.
	firstWait  = 5 * time.Second
	maxWait    = 20 * time.Minute
	steadyTime = 2 * time.Minute

	// overloadWait is how long a lossy link waits after the server could not afford its datagrams.
	overloadWait = 10 * time.Second
)

// Observation is what has happened on a link since the last round.
type Observation struct {
	RoundTrip  time.Duration // The shortest so far, or 0.
	Stalled    bool          // An ack has shown that the stream was held up.
	LostPacket bool          // A packet was lost on the datagrams' path.
	Failed     bool          // The path did not open in time, or has stopped working.
}

// Link is the history of one client's connection. Its zero value is a new link.
type Link struct {
	// Observed is set by the caller before each round.
	Observed Observation

	granted    bool
	grantedAt  time.Time
	lossyUntil time.Time
	needsTrial bool          // The round trip is long, and the link has never had datagrams.
	hold       time.Duration // It is 0 until the link has been granted datagrams for its losses.
	wait       time.Duration // The wait after the last failure.
	retryAt    time.Time     // The link is not granted datagrams before this time.
}

// Granted reports whether the link should have datagrams.
func (l *Link) Granted() bool { return l.granted }

func (l *Link) isLossy(now time.Time) bool { return l.needsTrial || now.Before(l.lossyUntil) }

// update takes in what has been observed. Once a link has datagrams, only real losses count, so a
// client that merely delays its acks does not keep them.
func (l *Link) update(now time.Time) {
	seen := l.Observed
	l.Observed = Observation{}
	l.needsTrial = l.grantedAt.IsZero() && seen.RoundTrip >= longRoundTrip
	switch {
	case l.granted && seen.Failed:
		if now.Sub(l.grantedAt) >= steadyTime {
			l.wait = 0
		}
		l.wait = min(max(4*l.wait, firstWait), maxWait)
		l.retryAt = now.Add(l.wait)
		l.granted = false
	case l.granted && seen.LostPacket:
		l.lossyUntil = now.Add(max(l.hold, firstHold))
	case !l.granted && seen.Stalled:
		l.lossyUntil = now.Add(stallMemory)
	}
}

func (l *Link) grant(now time.Time) {
	l.granted = true
	l.grantedAt = now
	if l.isLossy(now) {
		l.hold = min(max(2*l.hold, firstHold), maxHold)
		l.lossyUntil = now.Add(l.hold)
	}
}

func (l *Link) revoke(now time.Time) {
	l.granted = false
	if l.isLossy(now) {
		l.retryAt = now.Add(overloadWait)
	}
}
