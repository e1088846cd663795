package ingress

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
)

// commandsOf returns the numbers of the commands that a datagram got through.
func commandsOf(t *testing.T, v *Validator, d wire.Datagram) (numbers []uint64) {
	for decision := range v.ReceiveDatagram(d.Append(nil), opened) {
		if decision.Refused != nil {
			t.Errorf("refused: %+v", decision.Refused)
		}
		for _, act := range decision.Acts {
			numbers = append(numbers, act.Number)
		}
	}
	return numbers
}

func TestEachActIsTakenOnceAndInOrderWhicheverWayItComesFirst(t *testing.T) {
	v, acts := greeted(t), [][]byte{command(1), command(2), command(3), command(4), command(5)}
	var got []uint64
	stream := func(i int) {
		decision := v.Receive(acts[i], opened)
		for _, act := range decision.Acts {
			got = append(got, act.Number)
		}
		if decision.Refused != nil {
			t.Errorf("refused: %+v", decision.Refused)
		}
	}
	datagram := func(from, to int) {
		got = append(got, commandsOf(t, v, wire.Datagram{Skipped: uint64(from), Acts: acts[from:to]})...)
	}
	datagram(1, 3) // the first is missing
	datagram(0, 2)
	datagram(0, 2)
	stream(0)
	stream(1)
	stream(2)
	datagram(1, 4)
	stream(3)
	stream(4)
	datagram(0, 5)
	if !slices.Equal(got, []uint64{1, 2, 3, 4, 5}) || v.Counters.ActsReceived() != 5 {
		t.Errorf("took %v, and counts %d", got, v.Counters.ActsReceived())
	}
}

func TestDatagramThatAcknowledgesWhatWasNeverSentIsIgnored(t *testing.T) {
	v := greeted(t)
	v.Counters.CountUpdate()
	if got := commandsOf(t, v, wire.Datagram{Acknowledgement: wire.Acknowledgement{Updates: 2}, Acts: [][]byte{command(1)}}); got != nil || v.Counters.Acked() != 0 {
		t.Errorf("took %v, with %d acknowledged", got, v.Counters.Acked())
	}
	// The stream's older count is no fault once a datagram has overtaken it.
	commandsOf(t, v, wire.Datagram{Acknowledgement: wire.Acknowledgement{Updates: 1}})
	if d := v.Receive(command(1), opened); d.Refused != nil || v.Counters.Acked() != 1 {
		t.Errorf("got %+v, with %d acknowledged", d.Refused, v.Counters.Acked())
	}
}

func FuzzReceiveDatagram(f *testing.F) {
	f.Add(wire.Datagram{Acts: [][]byte{input(1, 1), command(1), ack(0)}}.Append(nil))
	types := manifest(f)
	f.Fuzz(func(t *testing.T, datagram []byte) {
		v, acts := New("shop", types, opened), uint64(0)
		v.Receive([]byte(hello), opened)
		for range 2 {
			for decision := range v.ReceiveDatagram(datagram, opened) {
				acts += uint64(len(decision.Acts))
			}
		}
		if acts > v.Counters.ActsReceived() {
			t.Fatalf("%d acts came of %d", acts, v.Counters.ActsReceived())
		}
	})
}
