package gate

import (
	"bytes"
	"math"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/schema"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/sim"
)

type aim struct {
	X float32 `orrery:"min=-1,max=1"`
}

type trade struct {
	Price float64
	Note  string               `orrery:"max=4"`
	Items sim.List[sim.Entity] `orrery:"max=3"`
	Tip   sim.Optional[uint8]  `orrery:"max=9"`
}

const hello = `{"type":"hello","protocol":1}`

var opened = time.Unix(1e9, 0)

func manifest(t testing.TB) *schema.Manifest {
	rules, err := game.Compile(sim.Game{
		Name: "shop", Types: []sim.Type{sim.Input[aim]("aim"), sim.Command[trade]("trade")}, Worlds: []sim.Kind{{Name: "shop"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return &rules.Manifest
}

func greeted(t testing.TB) *Gate {
	g := New("shop", manifest(t), opened)
	g.Receive([]byte(hello), opened)
	return g
}

func ack(count uint64) []byte { return wire.Request{Kind: wire.Ack, Ack: count}.Append(nil) }

func input(epoch, number uint64) []byte {
	return wire.Request{Kind: wire.Input, Epoch: epoch, Number: number, Value: make([]byte, 4)}.Append(nil)
}

func TestNothingPassesBeforeThePlayerIsInAWorld(t *testing.T) {
	g := greeted(t)
	for epoch := range uint64(2) {
		if v := g.Receive(input(epoch, 1+epoch), opened); len(v.Acts) > 0 || v.Refused == nil {
			t.Errorf("an input for epoch %d got %+v, want it refused", epoch, v)
		}
	}
	if v := g.Check(opened.Add(5*time.Second), false); len(v.Acts) > 0 {
		t.Errorf("silence gave %+v, want nothing", v.Acts)
	}
}

func TestClientAtTheFullRateWithAMistakeEachSecondStays(t *testing.T) {
	g := greeted(t)
	epoch := g.Enter()
	for n := range uint64(60 * messageRate) {
		message, mistaken := input(epoch, 1+n), n%messageRate == 0
		if mistaken {
			message = nil
		}
		v := g.Receive(message, opened.Add(time.Duration(n)*time.Second/messageRate))
		if v.Goodbye != nil || (v.Refused != nil) != mistaken {
			t.Fatalf("message %d got %+v and %+v", n, v.Refused, v.Goodbye)
		}
	}
}

func TestWindowShutsTwoSecondsBehindAndAnAckOpensIt(t *testing.T) {
	g, sent := greeted(t), 0
	for ; g.Window.Open(30) && sent < 1000; sent++ {
		g.Window.Sent()
	}
	if g.Receive(ack(1), opened); sent != 60 || !g.Window.Open(30) {
		t.Errorf("shut after %d updates, want 60; open after an ack: %v", sent, g.Window.Open(30))
	}
}

func TestSlowReaderStaysThoughEveryCheckFindsItClogged(t *testing.T) {
	g := greeted(t)
	for second := range uint64(60) {
		now := opened.Add(time.Duration(second) * time.Second)
		g.Window.Sent()
		g.Receive(ack(second), now)
		if v := g.Check(now, true); v.Goodbye != nil {
			t.Fatalf("dropped after %d s: %s", second, v.Goodbye.Reason)
		}
	}
}

// FuzzReceive plays a connection's messages, which the script parts with the bytes FE FE.
func FuzzReceive(f *testing.F) {
	const gap = "\xfe\xfe"
	f.Add([]byte(hello + gap + string(input(1, 1)) + gap + string(ack(0))))
	f.Add([]byte(hello + gap + "\x03\x00\x01\x01\x00" + "12345678" + "\x02hi" + "\x02\x04\x06" + "\x01\x08"))
	f.Add([]byte(hello + gap + "\x02\x00\x01\x01\x00" + "\x00\x00\xc0\x7f")) // NaN
	f.Add([]byte(`{"type":"hello","protocol":1,"game":"x","params":{"a":"b"}}`))
	types := manifest(f)
	f.Fuzz(func(t *testing.T, script []byte) {
		g := New("shop", types, opened)
		var lastCommand uint64
		for message := range bytes.SplitSeq(script, []byte(gap)) {
			v := g.Receive(message, opened)
			if v.Refused != nil && (len(v.Acts) > 0 || v.Refused.Reason == "" || len(v.Refused.Reason) > 200) {
				t.Fatalf("%+v came with %+v, want a short reason and no act", v.Refused, v.Acts)
			}
			for _, act := range v.Acts {
				if !withinLimits(act.Value) {
					t.Fatalf("%+v passed", act.Value)
				}
				if act.Verb == tick.Command {
					if act.Number <= lastCommand {
						t.Fatalf("command %d passed after %d", act.Number, lastCommand)
					}
					lastCommand = act.Number
				}
			}
			if v.Goodbye != nil {
				return
			}
			if v.Hello != nil {
				g.Enter()
			}
		}
	})
}

func withinLimits(value any) bool {
	switch v := value.(type) {
	case *aim:
		return v.X >= -1 && v.X <= 1
	case *trade:
		return math.Abs(v.Price) <= math.MaxFloat64 && utf8.ValidString(v.Note) && utf8.RuneCountInString(v.Note) <= 4 &&
			v.Items.Len() <= 3 && v.Tip.Or(0) <= 9
	}
	return false
}
