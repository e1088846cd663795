package recording

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/sim"
)

type (
	lean   struct{ X float64 }
	shout  struct{ Text string }
	cargo  struct{ Text string }
	letter struct{ N int32 }
)

// logbook makes the entries of a journal.
type logbook struct {
	rules *rules.Game
	codec *codec.Codec
}

func newLogbook(t testing.TB) logbook {
	compiled, err := game.Compile(sim.Game{
		Name:   "logbook",
		Types:  []sim.Type{sim.Input[lean]("lean"), sim.Command[shout]("shout"), sim.Resource[cargo]("cargo"), sim.Event[letter]("letter")},
		Worlds: []sim.Kind{{Name: "ship"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return logbook{compiled, codec.NewCodec(&compiled.Catalogue, gameHeader(compiled).Shapes)}
}

// header has a checkpoint of about that many bytes.
func (l logbook) header(after uint64, size int) [][]byte {
	config := world.Config{Kind: l.rules.Kinds[0], Key: "0"}
	w := world.New(l.rules, config)
	w.Step(tick.In{})
	sim.MutRes[cargo]((*sim.World)(w)).Text = string(make([]byte, size))
	config.Checkpoint = w.Checkpoint()
	return HeaderEntries(l.rules, l.codec, config, Origin{Types: TypesHash(l.rules), Tick: after})
}

func (l logbook) batch(after uint64, inboxes ...tick.In) []byte {
	var w BatchWriter
	for i := range inboxes {
		w.Add(l.codec, after+uint64(i)+1, &inboxes[i])
	}
	taken := w.Take()
	return taken.Entry(l.codec, BatchHead{After: after, Needs: 3, Hash: 4})
}

func (l logbook) read(t *testing.T, entries ...[][]byte) (j *Journal, inboxes []tick.In) {
	t.Helper()
	j, err := ReadJournal(slices.Concat(entries...))
	if err != nil || j == nil {
		t.Fatalf("got %v, %v", j, err)
	}
	for batch, err := range j.Batches(l.rules, l.codec) {
		if err != nil {
			t.Fatal(err)
		}
		inboxes = append(inboxes, batch.Inboxes...)
	}
	return j, inboxes
}

var busyInboxes = []tick.In{
	{Date: 1_800_000_000_000, Saved: 7, Acts: []tick.Act{
		{Seat: 1 << 40, Kind: tick.Input, Value: &lean{-0.5}, For: 3},
		{Seat: 2, Kind: tick.Command, Number: 9, Session: 1e15, Value: &shout{"\xff"}, For: 20, Seen: 600},
		{Seat: 2, Kind: tick.Release},
	}},
	{Date: 1_799_999_999_000, Saved: 7, Joins: []tick.Join{{Seat: 3, Player: "ann", Account: "account:ann"}}},
	{Date: 1_800_000_000_033, Flush: 2, Posts: []tick.Delivery{{ID: "p", Event: &letter{5}}}},
}

func TestBatchGivesBackItsInboxesExactly(t *testing.T) {
	l := newLogbook(t)
	if _, got := l.read(t, l.header(10, 0), [][]byte{l.batch(10, busyInboxes...)}); !reflect.DeepEqual(got, busyInboxes) {
		t.Errorf("got  %+v\nwant %+v", got, busyInboxes)
	}
}

func TestJournalStartsFromItsLastWholeHeaderAndEndsAtAGapOrDamage(t *testing.T) {
	l := newLogbook(t)
	small, large := l.header(10, 0), l.header(11, 2*maxPiece)
	batch := func(after uint64) [][]byte { return [][]byte{l.batch(after, tick.In{Date: int64(after)})} }
	damaged := batch(12)
	damaged[0][recordHeadSize] ^= 1
	for name, c := range map[string]struct {
		entries [][][]byte
		start   uint64
		ticks   int
	}{
		"a header among its batches":  {[][][]byte{batch(10), small, batch(11)}, 10, 2},
		"a newer header, not whole":   {[][][]byte{small, batch(10), large[:2], batch(11)}, 10, 2},
		"a newer header, whole":       {[][][]byte{small, batch(10), large[:1], batch(11), large[1:], batch(12)}, 11, 2},
		"a header that lacks a piece": {[][][]byte{small, large[:1], large[2:], batch(10)}, 10, 1},
		"a header that began twice":   {[][][]byte{large[:2], large, batch(11)}, 11, 1},
		"a gap":                       {[][][]byte{small, batch(10), batch(12)}, 10, 1},
		"damage":                      {[][][]byte{small, batch(10), batch(11), damaged, batch(13)}, 10, 2},
	} {
		j, inboxes := l.read(t, c.entries...)
		if j.Tick != c.start || len(inboxes) != c.ticks {
			t.Errorf("%s: got %d ticks after %d, want %d after %d", name, len(inboxes), j.Tick, c.ticks, c.start)
		}
	}
}

func TestOnlyReplaysInARowThatDidNotEndAreCounted(t *testing.T) {
	l := newLogbook(t)
	j, _ := l.read(t, l.header(1, 0), [][]byte{AttemptEntry(0), SurvivedEntry(), AttemptEntry(0), AttemptEntry(3)})
	if j.Attempts != 2 || j.Suspects != 3 {
		t.Errorf("got %d attempts and %d suspects", j.Attempts, j.Suspects)
	}
}

// FuzzBatch seals what it is given, since a changed entry would get no further than its checksums.
func FuzzBatch(f *testing.F) {
	l := newLogbook(f)
	header, record := l.header(10, 0), l.batch(10, busyInboxes...)
	f.Add(record[recordHeadSize:len(record)-checksumSize], header[0][:8])
	f.Fuzz(func(t *testing.T, body, other []byte) {
		j, err := ReadJournal(slices.Concat(header, [][]byte{appendBody(nil, batchRecord, body), other}))
		if err != nil {
			return
		}
		for batch, err := range j.Batches(l.rules, l.codec) {
			if err == nil && (len(batch.Inboxes) == 0 || len(batch.Inboxes) > len(body)) {
				t.Errorf("%d bytes gave %d ticks", len(body), len(batch.Inboxes))
			}
		}
		if kept := j.Recording(nil); !bytes.HasPrefix(kept, firstLine()) {
			t.Errorf("the recording starts with %.20q", kept)
		}
	})
}
