package integration_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/sim"
)

// wantForgotten checks that nothing in the store or in the console names a player.
func (ws *workshop) wantForgotten(player sim.PlayerID) {
	ws.t.Helper()
	_, exported, _ := runReplayLine(ws.t, ws.rules, "export", "--data", ws.options.Data)
	wantText(ws.t, exported, `{"end":true}`)
	for line := range strings.Lines(exported + ws.operate("quarantine", "{}") + ws.operate("failures", "{}")) {
		if strings.Contains(line, string(player)) {
			ws.t.Errorf("the erased player is still in %s", line)
		}
	}
	files, err := filepath.Glob(filepath.Join(ws.options.Data, "orrery.*"))
	must(ws.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(ws.t, err)
		wantEqual(ws.t, "whether the player is in "+file, bytes.Contains(data, []byte(player)), false)
	}
}

func TestErasingAPlayerClearsWhatTheyCausedFromTheQuarantineOfEveryWorld(t *testing.T) {
	for _, world := range []string{"depot/a", "lobby/a", "closed"} {
		t.Run(world, func(t *testing.T) {
			inWorkshop(t, func(t *testing.T, ws *workshop) {
				name := strings.Replace(world, "closed", "depot/a", 1)
				ann, bob := ws.login("", name), ws.login("", name)
				ws.settle(ann, Light{"event", 1})
				ws.settle(bob, Light{"event", 2})
				ws.settle(ann, Light{"event", 3})
				if world == "closed" {
					ann.Close()
					bob.Close()
					pass(time.Second)
					ws = ws.restart()
					ws.login("", "depot/b")
				}
				must(t, ws.server.Erase(t.Context(), ann.Player()))
				pass(20 * time.Second)
				ws.wantForgotten(ann.Player())
				ws.login("", name)
				pass(time.Second)
				wantEqual(t, "whose item is left", ws.onlyItem().Player, string(bob.Player()))
			})
		})
	}
}

func TestAQuarantinedTimerNamesThePlayerWhoHoldsItsEntityNow(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann := ws.guestWith("depot/a", 1)
		ws.settle(ann, Light{"item's timer", 7})
		pass(3 * time.Second)
		wantEqual(t, "whose item it is", ws.onlyItem().Player, string(ann.Player()))
		ws.settle(ann, Light{How: "put down"})
		must(t, ws.server.Erase(t.Context(), ann.Player()))
		pass(20 * time.Second)
		ws.wantForgotten(ann.Player())
	})
}

func TestErasingAPlayerKeepsTheParkedPostsThatOthersHaveAClaimTo(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		withReturns(ws.depot)
		failing := sim.OnPost(func(w *sim.World, _ sim.Entity, _ Parcel) {
			if !ws.mended.Load() {
				ws.bug(w)
			}
		})
		ws.rules.Worlds[0].Handlers = append(ws.rules.Worlds[0].Handlers, failing)
		ann, bob := ws.guestWith("depot/a", 1), ws.guestWith("depot/a", 2)
		ws.settle(ann, Deal{Verb: "give", To: string(bob.Player()), Serial: 1})
		ws.settle(bob, Deal{Verb: "give", To: string(ann.Player()), Serial: 2})
		must(t, ws.server.PostTo(t.Context(), ann.Player(), Parcel{3}))
		pass(time.Second)
		wantEqual(t, "parked posts", ws.waiting(parkedPosts), 3)

		must(t, ws.server.Erase(t.Context(), ann.Player()))
		pass(20 * time.Second)
		ws.wantForgotten(ann.Player())
		wantEqual(t, "parked posts after the erasure", ws.waiting(parkedPosts), 2)
		ws.mended.Store(true)
		ws.operate("retry", `{"all":true}`)
		pass(time.Second)
		wantItems(t, "the other player's", held(bob), 1, 2)
	})
}

func TestAPostThatIsParkedAfterAnErasureDoesNotNameThePlayer(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann, bob := ws.guestWith("depot/a", 1), ws.guestWith("depot/a")
		bob.Close()
		pass(time.Second)
		ws.settle(ann, Deal{Verb: "give", To: string(bob.Player()), Serial: 1})
		must(t, ws.server.Erase(t.Context(), ann.Player()))
		must(t, ws.server.Erase(t.Context(), bob.Player()))
		pass(20 * time.Second)
		ws.wantForgotten(ann.Player())
		ws.wantForgotten(bob.Player())
	})
}
