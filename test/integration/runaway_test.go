package integration_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// endlessLoops each call the engine in another way. They sleep, or the fake clock would stand still.
var endlessLoops = map[string]func(w *sim.World) (call func()){
	"Spawn": func(w *sim.World) func() { return func() { w.Spawn() } },
	"Now":   func(w *sim.World) func() { return func() { w.Now() } },
	"Get": func(w *sim.World) func() {
		items := sim.Col[Item](w)
		return func() { items.Get(2) }
	},
	"Rand": func(w *sim.World) func() {
		random := w.Rand()
		return func() { random.IntN(6) }
	},
}

func (s *stage) health() string {
	s.t.Helper()
	var answers []string
	for _, path := range []string{"/healthz", "/readyz"} {
		status, text := s.ask(http.MethodGet, path, "", "")
		answers = append(answers, http.StatusText(status)+": "+strings.TrimSpace(text))
	}
	return strings.Join(answers, ", ")
}

const healthy = "OK: ok, OK: ready"

func TestEndlessLoopEndsAtItsNextCallOfTheEngineAndItsTimerIsQuarantined(t *testing.T) {
	for name, loop := range endlessLoops {
		t.Run(name, func(t *testing.T) {
			inWorkshop(t, func(t *testing.T, ws *workshop) {
				ws.bug = func(w *sim.World) {
					defer ws.diary.note("ended")
					for call := loop(w); ; call() {
						time.Sleep(10 * time.Millisecond)
					}
				}
				ann := ws.guestWith("depot/a")
				ws.settle(ann, Light{"timer", 7})
				pass(9 * time.Second)
				wantFullRate(t, ann, 10)
				wantEqual(t, "loops that ran and ended", ws.diary.count("ended"), 1)
				wantEqual(t, "the health", ws.health(), healthy)
				ws.log.await(t, "world failed", "stuck for 5s", "OnTimer[integration_test.Fuse]", "(*workshop).burn")

				ws.mended.Store(true)
				for _, item := range ws.quarantine().Items.Rows {
					if item.Sort == "timer" {
						ws.operate("retry", item.named())
					}
				}
				pass(time.Second)
				wantItems(t, "after the retry", lying(ann), 7)
				wantEqual(t, "items left", ws.quarantine().Items.Matched, 0)
			})
		})
	}
}

func TestLoopThatCannotBeStoppedIsReportedAndItsCommandBlocked(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann, bob, cat := ws.guestWith("depot/a"), ws.guestWith("depot/a"), ws.guestWith("depot/a")
		wantError(t, ann.Command(t.Context(), Order{Verb: "stick"}), rolledBack)
		pass(time.Second)
		wantEqual(t, "failing checks", strings.Count(ws.health(), "Service Unavailable: cores lost to game code that cannot be stopped: 1"), 2)
		wantSeries(t, ws.scrape(), "orrery_cores_lost", 1, 1)
		wantError(t, ann.Command(t.Context(), Order{Verb: "stick"}), neutralRefusal)
		ws.do(bob, Order{Verb: "add"})

		wantError(t, bob.Command(t.Context(), Order{Verb: "stick"}), rolledBack)
		pass(time.Second)
		wantError(t, cat.Command(t.Context(), Order{Verb: "stick"}), neutralRefusal)
		ws.unstick <- struct{}{}
		ws.unstick <- struct{}{}
		pass(time.Second)
		wantEqual(t, "the health once the loops have ended", ws.health(), healthy)

		ws = ws.restart()
		ann = ws.login(ann.Token(), "depot/a")
		wantError(t, ann.Command(t.Context(), Order{Verb: "add"}), neutralRefusal)
		ws.operate("retry", `{"world":"depot/a","all":true}`)
		ws.do(ann, Order{Verb: "add"})
	})
}

func TestSystemThatIsStuckOnAnEntityGoesOnWithoutIt(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ws.rules.Worlds[0].Systems = []sim.System{func(w *sim.World) {
			for e := range sim.Join(sim.Col[Item](w)) {
				for sim.Col[Item](w).Get(e).Serial == 13 && w.Now() > 2000 {
					time.Sleep(10 * time.Millisecond)
				}
				sim.Col[Guest](w).Mut(w.Root(e)).Tally++
			}
		}}
		ann := ws.guestWith("depot/a", 13, 1)
		pass(10 * time.Second)
		before := tally(ann.View())
		pass(time.Second)
		wantEqual(t, "visits in a second", tally(ann.View())-before, 30)
		wantEqual(t, "failures", ws.log.count("world failed"), 1)
	})
}

func TestTickThatIsStuckInManyShortCallsBlocksTheirHandler(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ws.bug = func(w *sim.World) {
			time.Sleep(100 * time.Millisecond)
			sim.After(w, 0, 0, Fuse{})
			sim.After(w, 0, 0, Fuse{})
		}
		ann := ws.guestWith("depot/a")
		ws.settle(ann, Light{"timer", 7})
		pass(time.Minute)
		wantFullRate(t, ann, 2)
		wantEqual(t, "failures", ws.log.count("world failed"), 1)
	})
}

func TestSlowOnStartIsNotTakenForStuck(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.rules.Worlds[0].Handlers = append(d.rules.Worlds[0].Handlers, sim.OnStart(func(*sim.World) { time.Sleep(8 * time.Second) }))
		d.settle(d.login("", "depot/a"), Deal{Verb: "make"})
		wantEqual(t, "starts and failures", [2]int{d.diary.count("start"), d.log.count("world failed")}, [2]int{1, 0})
	})
}

func TestOnStartThatMakesTooManyEntitiesIsRefusedOnceWithAdvice(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		kind := &d.rules.Worlds[0]
		kind.MaxEntities = 1000
		kind.Handlers = append(kind.Handlers, sim.OnStart(func(w *sim.World) {
			for {
				w.Spawn()
			}
		}))
		for range 2 {
			_, err := d.tryLogin("", "depot/a")
			wantError(t, err, client.Error{Code: "crashed"})
		}
		d.log.await(t, "world failed in OnStart", "raise its kind's MaxEntities")
		wantEqual(t, "starts", d.diary.count("start"), 1)
		wantEqual(t, "worlds saved", d.saved("depot"), "")
	})
}
