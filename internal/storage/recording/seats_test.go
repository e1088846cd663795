package recording

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

var rewrite = flag.Bool("rewrite", false, "write the stored recording anew")

const storedPath = "testdata/format1.orrec"

type (
	Diary struct{ Lines sim.List[string] }
	Quote struct{ Text string }
)

// station is a bank that notes in its diary what it hears of travel, matches, spectators and requests.
func station() sim.Game {
	note := func(w *sim.World, line string) {
		diary := sim.MutRes[Diary](w)
		diary.Lines = diary.Lines.Append(line)
	}
	g := withTypes(bank(), sim.Resource[Diary]("diary"), sim.Event[Quote]("quote"))
	g.Queues = []sim.Queue{{Name: "duel", Kind: "hall", Min: 2}}
	g.Worlds[0].Handlers = []sim.Handler{
		sim.OnCommand(func(w *sim.World, e sim.Entity, pay Pay) error {
			sim.Request(w, e, time.Minute, Gift(pay))
			queued := w.Enqueue("duel", sim.Ticket{Mode: "fast"}, e)
			return sim.KeepChanges(errors.Join(queued, w.Travel(sim.WorldID{Kind: "hall", Key: "far"}, e)))
		}),
		sim.OnJoin(func(w *sim.World, e sim.Entity) { note(w, "join "+sim.Col[sim.Matched](w).Get(e).Mode) }),
		sim.OnSpectate(func(w *sim.World, _ sim.Entity) { note(w, "spectator") }),
		sim.OnTravelFailed(func(w *sim.World, _ []sim.Entity, why error) { note(w, "setback "+why.Error()) }),
		sim.OnRequest(func(w *sim.World, q Quote) (Gift, error) {
			note(w, "request "+q.Text)
			return Gift{}, nil
		}),
		sim.OnReply(func(w *sim.World, _ sim.Entity, _ Gift, q Quote, err error) {
			if err != nil {
				q.Text = err.Error()
			}
			note(w, "reply "+q.Text)
		}),
	}
	return g
}

// journey records a player who queues, fails to travel, travels, and comes back for a match.
func journey(t *testing.T) []byte {
	s := newStudioOf(t, station(), t.TempDir()).open("0")
	ask := func(number uint64) int64 {
		return s.step(tick.In{Acts: []tick.Act{{Seat: 1, Kind: tick.Command, Session: 77, Number: number, Value: &Pay{}}}}).Requests[0].ID
	}
	s.step(tick.In{Joins: []tick.Join{{Seat: 2, Player: "eve", Spectator: true}}, Connections: []tick.ConnectionChange{{Seat: 1, Connected: true, Session: 77, LoginHash: 5}}})
	s.step(tick.In{Replies: []tick.Reply{{ID: ask(1), Event: &Quote{"cheap"}}}, TransferFailures: []tick.TransferFailure{{Seats: []tick.Seat{1}, Reason: "full"}}})
	s.step(tick.In{Replies: []tick.Reply{{ID: ask(2), Error: "closed"}, {ID: ask(3), TimedOut: true}}})
	s.step(tick.In{Requests: []tick.Request{{ID: 1, Event: &Quote{"rates"}}}})
	far := tick.WorldID{Kind: "hall", Key: "far"}
	character := s.step(tick.In{Saved: 1 << 20, Leaves: []tick.Leave{{Seat: 1, Cause: tick.Travelled, To: far}}}).Save.Characters[0].Character
	s.step(tick.In{Joins: []tick.Join{{Seat: 3, Player: "ann", Character: &character, Home: far, Match: &tick.Match{Queue: "duel", Mode: "fast"}}}})
	return s.finish()
}

// wantJourney plays a recording of journey, and returns the notes.
func wantJourney(t *testing.T, data []byte) (notes string) {
	t.Helper()
	r, err := NewReplay(compile(t, station()), bytes.NewReader(data), func(note string) { notes += note + "\n" })
	for err == nil {
		err = r.Step()
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	want := []string{"join ", "spectator", "setback full", "reply cheap", "reply closed", "reply " + world.ErrTimeout.Error(), "request rates", "join fast"}
	if diff := cmp.Diff(want, sim.Res[Diary]((*sim.World)(r.World)).Lines.Slice()); diff != "" {
		t.Errorf("the diary (-want +got):\n%s", diff)
	}
	return notes
}

func TestTravelQueuesSpectatorsAndRequestsReplay(t *testing.T) {
	if notes := wantJourney(t, journey(t)); notes != "" {
		t.Error(notes)
	}
}

func TestRecordingInTheFirstFormatStillPlaysAndNamesItsBuild(t *testing.T) {
	if *rewrite {
		records := split(t, journey(t))
		var h header
		must(t, decoder.Unmarshal(records[0].body, &h))
		h.Build = "an earlier one"
		records[0] = split(t, appendRecord(firstLine(), headerRecord, h))[0]
		must(t, os.WriteFile(storedPath, joined(records...), 0o644))
	}
	data, err := os.ReadFile(storedPath)
	must(t, err)
	wantText(t, wantJourney(t, data), "another build", "an earlier one", thisBuild())
}

func TestLinkedAccountsAreReplayed(t *testing.T) {
	s := newStudioOf(t, station(), t.TempDir()).open("0")
	s.step(tick.In{
		Joins:       []tick.Join{{Seat: 2, Player: "eve", Account: "account:eve"}},
		Connections: []tick.ConnectionChange{{Seat: 1, Connected: true, Account: "account:ann"}},
	})
	r, err := NewReplay(compile(t, station()), bytes.NewReader(s.finish()), func(string) {})
	for err == nil {
		err = r.Step()
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	if r.World.PlayerEntity("account:eve") == 0 || r.World.PlayerEntity("account:ann") == 0 {
		t.Error("a player is not found by their account's id")
	}
}
