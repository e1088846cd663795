package transport

import (
	"slices"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
)

func drain(d *datagramQueue) (firsts []byte) {
	for message, ok := d.pop(nil); ok; message, ok = d.pop(nil) {
		firsts = append(firsts, message[0])
	}
	return firsts
}

func TestWaitingDatagramsAreDroppedOldestFirst(t *testing.T) {
	var d datagramQueue
	now := time.Now()
	for i := range maxDatagrams + 3 {
		d.push([]byte{byte(i)}, now)
	}
	if got := drain(&d); !slices.Equal(got, pattern(3, maxDatagrams)) {
		t.Errorf("a full ring gave %v", got)
	}
	for i := range 10 {
		d.push([]byte{byte(i)}, now.Add(time.Duration(i)*50*time.Millisecond))
	}
	if got := drain(&d); !slices.Equal(got, []byte{8, 9}) {
		t.Errorf("ten ticks' wait left %v", got)
	}
}

func TestPacerLetsOneWindowOutAtOnceAndThenOneEachRoundTrip(t *testing.T) {
	path := quic.ConnectionStats{SmoothedRTT: 200*time.Millisecond - ackDelay, CongestionWindow: 5000}
	var p pacer
	began := time.Now()
	now, atOnce, sent := began, 0, 0
	for ; now.Sub(began) < 2*time.Second; sent++ {
		if now.Equal(began) {
			atOnce++
		}
		now = now.Add(max(p.spend(1000-packetOverhead, path, now), 0))
	}
	if atOnce != 6 || sent != 55 { // QUIC too lets the packet go that crosses the window's edge
		t.Errorf("%d went at once and %d in ten round trips, want 6 and 55", atOnce, sent)
	}
}
