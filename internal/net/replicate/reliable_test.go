package replicate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestMessagesAndAnswersOutlastAStallInOrder(t *testing.T) {
	g, w, ann := start(t, sim.OnCommand(func(*sim.World, sim.Entity, Note) error { return nil }))
	answer := ann.Send(Note{})
	ann.SetStalled(true)
	var want []orrerytest.Message[Note]
	for i := range 100 {
		want = append(want, orrerytest.Message[Note]{Value: Note{fmt.Sprint(i)}})
		sim.Broadcast(w, want[i].Value)
		g.Step(1)
	}
	same(t, "in the stall", []any{len(orrerytest.Messages[Note](ann)), answer.Done}, []any{0, false})
	ann.SetStalled(false)
	g.Step(2)
	same(t, "messages", orrerytest.Messages[Note](ann), want)
	same(t, "the answer", *answer, orrerytest.Result{Done: true})
}

func TestClientTooFarBehindForItsMessagesIsToldSoAndHarmsNobody(t *testing.T) {
	g, w, ann := start(t)
	bob := g.Join("bob")
	ann.SetStalled(true)
	for range 20 {
		sim.Broadcast(w, Note{strings.Repeat("x", 1<<20)})
		g.Step(1)
	}
	why, _ := errors.AsType[*client.Error](ann.Err())
	same(t, "why", why, &client.Error{Code: "slow", Reason: "more than 16384 KiB of messages were waiting for this client; the server's --message-buffer sets that limit", Retry: true})
	same(t, "bob's messages", len(orrerytest.Messages[Note](bob)), 20)
	ann.SetStalled(false)
	same(t, "coming back", ann.Reconnect(), nil)
	same(t, "players", w.Players(), []sim.Entity{ann.Entity(), bob.Entity()})
}
