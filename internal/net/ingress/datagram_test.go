package ingress

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
)

// commandsOf returns the numbers of the commands that a datagram got through.
func commandsOf(t *testing.T, g *Gate, d wire.Datagram) (numbers []uint64) {
	for verdict := range g.ReceiveDatagram(d.Append(nil), opened) {
		if verdict.Refused != nil {
			t.Errorf("refused: %+v", verdict.Refused)
		}
		for _, act := range verdict.Acts {
			numbers = append(numbers, act.Number)
		}
	}
	return numbers
}

func TestEachActIsTakenOnceAndInOrderWhicheverWayItComesFirst(t *testing.T) {
	g, acts := greeted(t), [][]byte{command(1), command(2), command(3), command(4), command(5)}
	var got []uint64
	stream := func(i int) {
		verdict := g.Receive(acts[i], opened)
		for _, act := range verdict.Acts {
			got = append(got, act.Number)
		}
		if verdict.Refused != nil {
			t.Errorf("refused: %+v", verdict.Refused)
		}
	}
	datagram := func(from, to int) {
		got = append(got, commandsOf(t, g, wire.Datagram{Skipped: uint64(from), Acts: acts[from:to]})...)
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
	if !slices.Equal(got, []uint64{1, 2, 3, 4, 5}) || g.Window.Taken() != 5 {
		t.Errorf("took %v, and counts %d", got, g.Window.Taken())
	}
}

func TestDatagramThatAcknowledgesWhatWasNeverSentIsIgnored(t *testing.T) {
	g := greeted(t)
	g.Window.Sent()
	if got := commandsOf(t, g, wire.Datagram{Receipt: wire.Receipt{Updates: 2}, Acts: [][]byte{command(1)}}); got != nil || g.Window.Acked() != 0 {
		t.Errorf("took %v, with %d acknowledged", got, g.Window.Acked())
	}
	// The stream's older count is no fault once a datagram has overtaken it.
	commandsOf(t, g, wire.Datagram{Receipt: wire.Receipt{Updates: 1}})
	if v := g.Receive(command(1), opened); v.Refused != nil || g.Window.Acked() != 1 {
		t.Errorf("got %+v, with %d acknowledged", v.Refused, g.Window.Acked())
	}
}

func FuzzReceiveDatagram(f *testing.F) {
	f.Add(wire.Datagram{Acts: [][]byte{input(1, 1), command(1), ack(0)}}.Append(nil))
	types := manifest(f)
	f.Fuzz(func(t *testing.T, datagram []byte) {
		g, acts := New("shop", types, opened), uint64(0)
		g.Receive([]byte(hello), opened)
		for range 2 {
			for verdict := range g.ReceiveDatagram(datagram, opened) {
				acts += uint64(len(verdict.Acts))
			}
		}
		if acts > g.Window.Taken() {
			t.Fatalf("%d acts came of %d", acts, g.Window.Taken())
		}
	})
}
