package integration_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

type (
	// Fuse is an event whose handlers have a bug. Mended, each makes an item.
	Fuse struct{ Serial int32 }
	// Light is the command that sets one off.
	Light struct {
		How    string
		Serial int32
	}
)

// workshop is a depot with an operator, and handlers that fail until they are mended.
type workshop struct {
	*depot
	mended atomic.Bool
	bug    func(w *sim.World)
}

func inWorkshop(t *testing.T, tell func(t *testing.T, w *workshop)) {
	t.Helper()
	inDepot(t, func(t *testing.T, d *depot) { tell(t, newWorkshop(d)) })
}

func newWorkshop(d *depot) *workshop {
	ws := &workshop{depot: d, bug: func(*sim.World) { panic("a bug") }}
	d.t.Cleanup(func() { time.Sleep(time.Second) }) // esbuild leaves a goroutine asleep for a moment.
	d.options.Admin.Token = adminToken
	d.options.Answerers = []orrery.Answerer{orrery.Answer(func(_ context.Context, _ sim.WorldID, r Receipt) (Fuse, error) { return Fuse(r), nil })}
	d.rules.Types = append(d.rules.Types, sim.Event[Fuse]("fuse"), sim.Command[Light]("light"))
	for i := range d.rules.Worlds {
		kind := &d.rules.Worlds[i]
		kind.Handlers = append(kind.Handlers, sim.OnCommand(light), sim.OnTimer(ws.burn), sim.OnPost(ws.burn),
			sim.OnEvent(func(w *sim.World, f Fuse) { d.diary.note("seen", fmt.Sprint(f.Serial)) }),
			sim.OnEvent(func(w *sim.World, f Fuse) { ws.burn(w, 0, f) }),
			sim.OnReply(func(w *sim.World, e sim.Entity, _ Receipt, f Fuse, _ error) { ws.burn(w, e, f) }))
	}
	return ws
}

func light(w *sim.World, player sim.Entity, l Light) error {
	switch fuse := (Fuse{l.Serial}); l.How {
	case "timer":
		sim.After(w, 0, 2*time.Second, fuse)
	case "own timer":
		sim.After(w, player, 2*time.Second, fuse)
	case "item's timer":
		sim.After(w, w.Children(player)[0], 2*time.Second, fuse)
	case "put down":
		return w.SetParent(w.Children(player)[0], 0)
	case "event":
		sim.Emit(w, fuse)
	case "post":
		sim.Post(w, w.ID(), fuse)
	case "reply":
		sim.Request(w, 0, time.Second, Receipt{l.Serial})
	case "flood":
		for range l.Serial {
			sim.After(w, player, 0, fuse)
		}
	}
	return nil
}

func (ws *workshop) burn(w *sim.World, holder sim.Entity, f Fuse) {
	_ = w.SetParent(w.Spawn(Item(f)), holder)
	if !ws.mended.Load() {
		ws.bug(w)
	}
}

func (ws *workshop) restart() *workshop { return newWorkshop(ws.depot.restart()) }

type (
	quarantinedItem struct {
		World, Item, Sort, Code, Player, Reason, Event string
		Value                                          json.RawMessage
	}
	parkedPost struct {
		Post, From, Sender, To, Reason, Event string
	}
	quarantineAnswer struct {
		Items struct {
			Rows    []quarantinedItem
			Matched int
		}
		Posts struct{ Rows []parkedPost }
	}
)

func (s *stage) quarantine() quarantineAnswer {
	s.t.Helper()
	return decoded[quarantineAnswer](s.t, s.operate("quarantine", "{}"))
}

func (s *stage) onlyItem() quarantinedItem {
	s.t.Helper()
	items := s.quarantine().Items.Rows
	if len(items) != 1 {
		s.t.Fatalf("the quarantine has %+v, want one item", items)
	}
	return items[0]
}

func (item quarantinedItem) named() string {
	return fmt.Sprintf(`{"world":%q,"item":%q}`, item.World, item.Item)
}

func all(c *client.Client) []int32 { return slices.Concat(lying(c), held(c)) }

func TestEventWhoseHandlerPanicsIsQuarantinedUntilItIsRetried(t *testing.T) {
	for how, sort := range map[string]string{"timer": "timer", "own timer": "timer", "event": "event", "post": "post", "reply": "reply"} {
		t.Run(how, func(t *testing.T) {
			inWorkshop(t, func(t *testing.T, ws *workshop) {
				ann := ws.guestWith("depot/a")
				ws.settle(ann, Light{how, 7})
				wantFullRate(t, ann, 4)
				wantItems(t, "after the panic", all(ann))
				wantEqual(t, "the epoch", ann.View().Epoch(), 1)
				ws.log.await(t, "game code panicked", "world=depot/a", "integration_test.", "a bug", sort+" quarantined", "(*workshop).burn")
				wantText(t, ws.operateFor(http.StatusUnprocessableEntity, "retry", ws.onlyItem().named()), "failed again", "a bug")
				wantSeries(t, ws.scrape(), `orrery_quarantined{kind="depot"}`, 1, 1)

				ws = ws.restart()
				ann = ws.login(ann.Token(), "depot/a")
				pass(3 * time.Second)
				wantEqual(t, "panics at the next start", ws.log.count("panicked"), 0)
				item := ws.onlyItem()
				wantEqual(t, "the item", item.Sort+" "+string(item.Value)+" "+item.Reason, sort+` {"serial":7} a bug`)

				ws.mended.Store(true)
				ws.operate("retry", item.named())
				pass(time.Second)
				wantItems(t, "after the retry", all(ann), 7)
				wantEqual(t, "runs of the handler that had not failed", ws.diary.count("seen"), 0)
				wantEqual(t, "items left", ws.quarantine().Items.Matched, 0)
				wantText(t, ws.operateFor(http.StatusUnprocessableEntity, "retry", item.named()), "no longer")
			})
		})
	}
}

func TestQuarantinedTimerGoesWithItsCharacterAndThroughAnExport(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann := ws.guestWith("depot/a")
		ws.settle(ann, Light{"own timer", 7})
		must(t, ws.server.PostTo(t.Context(), ann.Player(), Fuse{8}))
		pass(3 * time.Second)
		ann.Close()
		pass(time.Second)
		ws = ws.restart()

		file := filepath.Join(t.TempDir(), "export.jsonl")
		status, exported, said := runReplayLine(t, ws.rules, "export", "--data", ws.options.Data)
		wantEqual(t, "the export's status, after "+said, status, 0)
		must(t, os.WriteFile(file, []byte(exported), 0o600))
		ws.options.Data = t.TempDir()
		status, _, said = runReplayLine(t, ws.rules, "import", "--data", ws.options.Data, file)
		wantEqual(t, "the import's status, after "+said, status, 0)

		ann = ws.login(ann.Token(), "depot/b")
		pass(3 * time.Second)
		ws.mended.Store(true)
		ws.operate("retry", ws.onlyItem().named())
		ws.operate("retry", `{"all":true}`)
		pass(time.Second)
		wantItems(t, "in the other world", held(ann), 7, 8)
	})
}

func TestDroppedItemIsGoneAndAFullQuarantineTakesNoMore(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann := ws.guestWith("depot/a")
		ws.settle(ann, Light{"flood", 300})
		ws.settle(ann, Light{"event", 1})
		pass(time.Second)
		items := ws.quarantine().Items
		wantEqual(t, "items", items.Matched, 256+1)
		wantEqual(t, "whether the flood hides the other", slices.ContainsFunc(items.Rows, func(i quarantinedItem) bool { return i.Sort == "event" }), true)
		wantSeries(t, ws.scrape(), `orrery_code_failures_total{cause="panic",code="OnTimer[integration_test.Fuse] integration_test.workshop.burn",kind="depot"}`, 300, 300)
		ws.operate("drop", items.Rows[0].named())
		wantEqual(t, "items after a drop", ws.quarantine().Items.Matched, 256)
		ws.operateFor(http.StatusBadRequest, "drop", `{"world":"depot/a"}`)
		ws.operate("drop", `{"world":"depot/a","all":true}`)
		wantEqual(t, "items at the end", ws.quarantine().Items.Matched, 0)
		wantItems(t, "made", all(ann))
	})
}

func TestSectorWhoseHandlerPanicsIsFilledByTheRetry(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		wilds := &ws.rules.Worlds[2]
		wilds.Handlers = append(wilds.Handlers, sim.OnSector(func(w *sim.World, sector sim.Sector, first bool) {
			if first && sector.X == 1 && sector.Y == 0 {
				ws.burn(w, 0, Fuse{2})
			}
		}))
		ann := ws.guestWith("wilds/a")
		pass(2 * time.Second)
		wantItems(t, "of either handler", lying(ann))
		ws.mended.Store(true)
		ws.operate("retry", ws.onlyItem().named())
		pass(time.Second)
		wantItems(t, "after the retry", lying(ann), 1, 2)
	})
}

func TestJoinThatPanicsRefusesThatLoginAloneAndKeepsTheCharacter(t *testing.T) {
	for name, handlerOf := range map[string]func(fail func(*sim.World)) sim.Handler{
		"OnAdmit": func(fail func(*sim.World)) sim.Handler {
			return sim.OnAdmit(func(w *sim.World, _ sim.Login) error { fail(w); return nil })
		},
		"OnCreate": func(fail func(*sim.World)) sim.Handler {
			return sim.OnCreate(func(w *sim.World, _ sim.Entity) { fail(w) })
		},
		"OnJoin": func(fail func(*sim.World)) sim.Handler {
			return sim.OnJoin(func(w *sim.World, _ sim.Entity) { fail(w) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorkshop(t, func(t *testing.T, ws *workshop) {
				ws.mended.Store(true)
				ws.rules.Worlds[0].Handlers = append(ws.rules.Worlds[0].Handlers, handlerOf(func(w *sim.World) {
					if !ws.mended.Load() {
						ws.burn(w, 0, Fuse{9})
					}
				}))
				ann, bob := ws.guestWith("depot/a"), ws.guestWith("depot/b", 1)
				bob.Close()
				token := bob.Token()
				if name == "OnCreate" {
					token = ""
				}
				ws.mended.Store(false)
				for range 5 {
					_, err := ws.tryLogin(token, "depot/a")
					wantError(t, err, client.Error{Code: "denied", Reason: "could not let this player in"})
				}
				ws.log.await(t, "game code panicked", name, "player=guest:")
				wantFullRate(t, ann, 1)
				wantEqual(t, "what the other sees", fmt.Sprint(ann.View().Epoch(), lying(ann), len(ann.View().Entities())), "1 [] 1")
				ws.mended.Store(true)
				wantItems(t, "the character's", held(ws.login(bob.Token(), "depot/a")), 1)
			})
		})
	}
}

func TestPlayerWhoseOnLeavePanicsStillLeavesWhole(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ws.rules.Worlds[0].Handlers = append(ws.rules.Worlds[0].Handlers, sim.OnLeave(func(w *sim.World, e sim.Entity, _ sim.LeaveReason) {
			w.Destroy(w.Children(e)[0])
			ws.bug(w)
		}))
		ann := ws.guestWith("depot/a", 1)
		ann.Close()
		wantItems(t, "elsewhere", held(ws.login(ann.Token(), "yard/b")), 1)
		wantText(t, ws.operate("failures", "{}"), `"code":"OnLeave"`, `"text":"a bug"`, "quarantine_test.go")
	})
}

func TestDurablePostWhoseHandlerPanicsIsParkedAndCanBeRetriedOrDropped(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ws.rules.Worlds[0].Handlers = append(ws.rules.Worlds[0].Handlers, sim.OnPost(func(w *sim.World, _ sim.Entity, p Parcel) {
			if p.Serial != 2 && !ws.mended.Load() {
				ws.bug(w)
			}
		}))
		ann, bob := ws.guestWith("depot/a", 1, 2, 3), ws.guestWith("depot/b")
		for serial := range int32(3) {
			ws.settle(ann, Deal{Verb: "give", To: string(bob.Player()), Serial: serial + 1})
		}
		pass(time.Second)
		wantItems(t, "beside the parked", held(bob), 2)
		wantSeries(t, ws.scrape(), `orrery_posts_undelivered_total{outcome="parked"}`, 2, 2)
		posts := ws.quarantine().Posts.Rows
		wantEqual(t, "parked posts", len(posts), 2)
		wantText(t, fmt.Sprint(posts[0]), "depot/a "+string(ann.Player())+" "+string(bob.Player()), "a bug", "parcel")

		ws.mended.Store(true)
		first, second := fmt.Sprintf(`{"post":%q}`, posts[0].Post), fmt.Sprintf(`{"post":%q}`, posts[1].Post)
		ws.operate("retry", first)
		ws.operateFor(http.StatusNotFound, "retry", first)
		ws.operate("drop", second)
		pass(time.Second)
		wantItems(t, "at the end", held(bob), 1, 2)
		wantEqual(t, "parked posts at the end", ws.waiting(parkedPosts), 0)
	})
}

func TestStoppedWorldIsListedAndCanBeReopened(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann := ws.guestWith("depot/a", 1)
		failThrice(t, ann)
		wantText(t, ws.operate("worlds", "{}"), `"name":"depot/a","label":"","state":"stopped"`)
		wantText(t, ws.operate("failures", "{}"), `"stopped":["depot/a"]`)
		wantSeries(t, ws.scrape(), `orrery_worlds{kind="depot",state="stopped"}`, 1, 1)
		ws.operate("reopen", `{"world":"depot/a"}`)
		wantItems(t, "once it is open", held(ws.login(ann.Token(), "depot/a")), 1)
		ws.operateFor(http.StatusNotFound, "reopen", `{"world":"depot/a"}`)
	})
}
