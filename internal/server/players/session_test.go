package players_test

import (
	"testing"

	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
)

// connectUnheard makes a connection of which the client reads nothing.
func (c *client) connectUnheard() {
	c.rig.held["down"] = true
	c.connect()
	c.rig.settle()
	c.line.drop()
	c.rig.held["down"] = false
}

func TestClientThatMissedTheWelcomeAfterACrashStillGivesUpOnLostAnswers(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.held["down"] = true
	ann.command(Mint{1})
	r.settle()
	r.crash()
	ann.connectUnheard()
	r.step(3 * rate) // so that the new session has more notices than the client heard of the old
	ann.connect()
	r.settle()
	same(t, "answers", ann.answers, []wire.Code{replica.Lost})
	same(t, "items", r.storedItems("ann"), []int{1})
}

func TestClientThatMissedAnEnterIsStillToldOfTheRollback(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.crash()
	ann.connectUnheard()
	for _, want := range []bool{true, false} {
		ann.connect()
		r.settle()
		same(t, "rolled back", ann.enters[len(ann.enters)-1].RolledBack, want)
	}
}

func TestCommandThatAFailedWorldDidNotAnswerIsAnsweredAsRolledBack(t *testing.T) {
	r := start(t)
	ann := r.join("ann", "hub")
	r.held["commit hub"] = true
	ann.command(Mint{1})
	r.settle()
	r.room("hub").fail()
	r.step(1)
	clear(r.held)
	r.settle()
	same(t, "answers", ann.answers, []wire.Code{wire.RolledBack})
	same(t, "items", r.storedItems("ann"), nil)
}

func TestClientThatIsOnlyComingBackYieldsToANewerLogin(t *testing.T) {
	r := start(t)
	old := r.join("ann", "hub")
	old.line.drop()
	newer := r.join("ann", "hub")
	old.connect()
	r.settle()
	same(t, "goodbyes", []wire.Code{old.told(), newer.told()}, []wire.Code{wire.Replaced, ""})
}

func TestLateHelloOfAnAbandonedConnectionChangesNothing(t *testing.T) {
	r := start(t)
	ann := r.dial("ann", "hub", false)
	abandoned, hello := ann.line, ann.line.up
	abandoned.up = nil
	ann.connect()
	r.settle()
	abandoned.up = hello
	r.settle()
	same(t, "her goodbye, and her enters", []any{ann.told(), len(ann.enters)}, []any{wire.Code(""), 1})
}
