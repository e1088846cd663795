package integration_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

func TestClientThatIsBackBeforeItsOldConnectionIsNoticedDeadStaysOnTheNewOne(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.enter("depot/a")
		self, old := ann.View().Self(), ann.latest()
		old.dead.Store(true)
		began := time.Now()
		w.do(ann.Client, Order{Verb: "add", N: 1})
		wantEqual(t, "back before the server's 20 s", time.Since(began) < 10*time.Second, true)
		must(t, old.Conn.Close())
		pass(time.Minute)
		wantEqual(t, "connections", len(ann.wires), 2)
		wantEqual(t, "the entity", ann.View().Self(), self)
		wantEqual(t, "the tally", tally(ann.View()), 1)
		wantEqual(t, "leaves", w.diary.count("leave"), 0)
		wantFullRate(t, ann.Client, 1)
	})
}

func TestDeadConnectionIsNoticedAndThePlayerLeavesOnceAfterTheGrace(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann, bob := w.enter("depot/a"), w.enter("depot/a")
		ann.down.Store(true)
		ann.latest().dead.Store(true)
		pass(49 * time.Second)
		wantEqual(t, "players after 20 s of silence and 29 of grace", guestsIn(bob.Client), 2)
		pass(2 * time.Second)
		wantEqual(t, "players after the grace", guestsIn(bob.Client), 1)
		pass(time.Minute)
		wantEqual(t, "leaves", w.diary.count("leave"), 1)
		w.diary.await(t, "leave", ann.id(), "dropped")
	})
}

func TestPlayerInTheirGraceMissesNoMessageAndKeepsTheirSeatInAFullWorld(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann, bob, heard := w.enter("booth/a"), w.enter("booth/a"), newJournal()
		client.OnMessage(ann.Client, func(_ sim.Entity, said Said) { heard.note(said.Text) })
		ann.down.Store(true)
		ann.cut()
		for _, text := range []string{"one", "two"} {
			pass(5 * time.Second)
			w.do(bob.Client, Order{Verb: "say", Text: text})
		}
		_, err := w.tryLogin("", "booth/a")
		wantError(t, err, client.Error{Code: "full", Retry: true})
		ann.down.Store(false)
		w.do(ann.Client, Order{Verb: "say", Text: "three"})
		wantEqual(t, "what was heard", heard.String(), "one\ntwo\nthree\n")
		wantEqual(t, "joins", w.diary.count("join", ann.id()), 1)
	})
}

func TestCommandIsCarriedOutOnceWheneverItsConnectionBreaks(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		ann := w.enter("depot/a")
		const commands = 12
		for i := range commands { // from before it is sent until after it is answered
			time.AfterFunc(time.Duration(i)*4*time.Millisecond, ann.cut)
			w.do(ann.Client, Order{Verb: "add", N: 1})
			pass(3 * time.Second)
		}
		wantEqual(t, "the tally", tally(ann.View()), commands)
	})
}
