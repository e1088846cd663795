package players_test

import (
	"bytes"
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
)

// A client would take the wait for the length of its way to the server, and run that far ahead.
func TestPingThatWaitedForAnIdleWorldIsNotEchoed(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "tent")
	r.room("tent").sim().SetPaused(true)
	r.settle()
	repeatedAfter := func(steps int) bool {
		ack, err := wire.ReadRequest(ann.replica.Leave())
		must(t, err)
		ann.send(wire.Request{Kind: wire.Ack, Ack: ack.Ack, Number: 7}.Append(nil))
		r.held["tick"] = true
		r.step(steps)
		r.held["tick"], r.held["down"] = false, true
		r.step(1)
		defer r.settle()
		defer clear(r.held)
		const wholeFrame = 4
		return bytes.HasPrefix(ann.line.down[len(ann.line.down)-1], []byte{wholeFrame})
	}
	same(t, "repeated after a tick, and after a second", []bool{repeatedAfter(1), repeatedAfter(rate)}, []bool{true, false})
}
