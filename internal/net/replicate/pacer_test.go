package replicate_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/internal/net/replicate"
)

const period = time.Second / 30

// pipe is a stream that carries so many frames a second, to a client that acknowledges four times a second.
type pipe struct {
	pace     replicate.Pacer
	perFrame time.Duration
	oneWay   time.Duration

	now      time.Time
	tick     uint64
	freeAt   time.Time
	arrivals []time.Time // by update
	acks     []ack
}

type ack struct {
	updates uint64
	at      time.Time
}

// run returns the frames a second that were sent, and the longest that one took to arrive.
func (p *pipe) run(length time.Duration) (rate float64, worst time.Duration) {
	before := len(p.arrivals)
	for range length / period {
		p.now, p.tick = p.now.Add(period), p.tick+1
		if p.tick%8 == 0 {
			count := 0
			for count < len(p.arrivals) && !p.arrivals[count].After(p.now) {
				count++
			}
			p.acks = append(p.acks, ack{uint64(count), p.now.Add(p.oneWay)})
		}
		for ; len(p.acks) > 0 && !p.acks[0].at.After(p.now); p.acks = p.acks[1:] {
			p.pace.Acknowledge(p.acks[0].updates, 0, p.acks[0].at)
		}
		if offer := (replicate.FrameInfo{Tick: p.tick, Time: p.now}); p.pace.Choose(offer) != replicate.Skip {
			p.freeAt = p.now.Add(max(p.freeAt.Sub(p.now), 0) + p.perFrame)
			p.arrivals = append(p.arrivals, p.freeAt.Add(p.oneWay))
			p.pace.Sent(offer, uint64(len(p.arrivals)))
			worst = max(worst, p.freeAt.Add(p.oneWay).Sub(p.now))
		}
	}
	return float64(len(p.arrivals)-before) / length.Seconds(), worst
}

func TestSlowConnectionGetsFewerFramesWithNoGrowingDelayAndRecovers(t *testing.T) {
	for _, carries := range []float64{29, 20, 10, 5, 2} {
		p := &pipe{oneWay: 75 * time.Millisecond}
		p.run(5 * time.Second)
		p.perFrame = time.Duration(float64(time.Second) / carries)
		p.run(30 * time.Second)
		for minute := range 3 {
			rate, worst := p.run(time.Minute)
			if limit := 600*time.Millisecond + 4*p.perFrame; rate < carries/2 || worst > limit {
				t.Errorf("on a link for %v frames a second, minute %d had %.1f, up to %v late; want half, within %v", carries, minute, rate, worst, limit)
			}
		}
		p.perFrame = 0
		p.run(10 * time.Second)
		if rate, _ := p.run(10 * time.Second); rate != 30 {
			t.Errorf("after a link for %v frames a second had mended, it got %v", carries, rate)
		}
	}
}

func TestLongPathAndOneStallCostNoFrames(t *testing.T) {
	p := &pipe{oneWay: 400 * time.Millisecond}
	p.run(time.Second)
	p.freeAt = p.now.Add(300 * time.Millisecond)
	if rate, _ := p.run(10 * time.Second); rate != 30 {
		t.Errorf("%v frames a second, want 30", rate)
	}
}

func TestPathThatGetsLongerIsNotTakenForAQueueForGood(t *testing.T) {
	p := &pipe{oneWay: 10 * time.Millisecond}
	p.run(5 * time.Second)
	p.oneWay = 400 * time.Millisecond
	p.run(20 * time.Second)
	if rate, _ := p.run(10 * time.Second); rate != 30 {
		t.Errorf("%v frames a second, want 30", rate)
	}
}

func TestDatagramsThatAreNeverAcknowledgedEndInOneReliableFrame(t *testing.T) {
	var pace replicate.Pacer
	var ways []replicate.Delivery
	for tick := range uint64(300) {
		offer := replicate.FrameInfo{Tick: tick + 1, Time: time.Time{}.Add(time.Duration(tick) * period)}
		way := pace.Choose(offer)
		if len(ways) == 0 || ways[len(ways)-1] != way {
			ways = append(ways, way)
		}
		switch way {
		case replicate.SendReliably:
			pace.Sent(offer, 1)
		case replicate.SendUnreliably:
			pace.Sent(offer, 0)
		}
	}
	same(t, "ways", ways, []replicate.Delivery{replicate.SendUnreliably, replicate.SendReliably, replicate.Skip})
	same(t, "a frame that was never sent counts", pace.Acknowledge(0, 1000, time.Time{}), false)
}

// The server keeps every frame that is on its way, and codes against the one before them.
func TestClientThatFeignsALongPathHasOnlyTwoSecondsOfFramesKept(t *testing.T) {
	var pace replicate.Pacer
	now := time.Time{}.Add(19 * time.Second)
	pace.Sent(replicate.FrameInfo{Tick: 1}, 1)
	pace.Acknowledge(1, 1, now)
	offer := replicate.FrameInfo{Tick: 2, Time: now}
	for ; pace.Choose(offer) == replicate.SendUnreliably; offer.Tick, offer.Time = offer.Tick+1, offer.Time.Add(period) {
		pace.Sent(offer, 0)
	}
	same(t, "frames went unacknowledged for", offer.Time.Sub(now).Round(time.Second), 2*time.Second)
}

func TestLastFrameBeforeAWorldIdlesIsSentReliably(t *testing.T) {
	var pace replicate.Pacer
	same(t, "the way", pace.Choose(replicate.FrameInfo{Tick: 1, Last: true}), replicate.SendReliably)
}

func TestFramesOfAnOldEpochAreNotTakenForThoseOfTheNew(t *testing.T) {
	var pace replicate.Pacer
	pace.Sent(replicate.FrameInfo{Tick: 1}, 1)
	pace.Sent(replicate.FrameInfo{Tick: 2}, 0)
	pace.ResetEpoch()
	same(t, "acknowledged", []bool{pace.Acknowledge(0, 1, time.Time{}), pace.Acknowledge(0, 2, time.Time{})}, []bool{false, false})
}
