package ingress

import (
	"bytes"
	"math"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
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

const hello = `{"type":"hello","protocol":2,"session":1}`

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

func greeted(t testing.TB) *Validator {
	v := New("shop", manifest(t), opened)
	v.Receive([]byte(hello), opened)
	return v
}

func ack(count uint64) []byte { return wire.Request{Kind: wire.Ack, Ack: count}.Append(nil) }

func input(epoch, number uint64) []byte {
	return wire.Request{Kind: wire.Input, Epoch: epoch, Number: number, Value: make([]byte, 4)}.Append(nil)
}

func command(number uint64) []byte {
	return wire.Request{Kind: wire.Command, Epoch: 1, Number: number, Value: make([]byte, 11)}.Append(nil)
}

func push(epoch, number uint64) []byte {
	return wire.Request{Kind: wire.Input, Epoch: epoch, Number: number, Value: []byte{0, 0, 0, 0x3f}}.Append(nil)
}

func TestSilenceWakesNoWorldIfNoInputIsHeld(t *testing.T) {
	v := greeted(t)
	v.Receive(push(1, 1), opened)
	v.Receive(input(1, 2), opened)
	later := opened.Add(releaseTimeout)
	if silent, back := v.Check(later, false), v.Receive(ack(0), later); len(silent.Acts)+len(back.Acts) > 0 {
		t.Errorf("the silence gave %+v, and its end %+v", silent.Acts, back.Acts)
	}
}

func TestActCarriesItsEpochEvenWhenRestoredAfterASilence(t *testing.T) {
	v, later := greeted(t), opened.Add(releaseTimeout)
	if v := v.Receive(push(7, 1), opened); len(v.Acts) != 1 || v.Acts[0].Epoch != 7 {
		t.Errorf("an input for epoch 7 got %+v", v)
	}
	if v := v.Check(later, false); len(v.Acts) != 1 || v.Acts[0].Kind != tick.Release {
		t.Errorf("silence gave %+v, want a release", v.Acts)
	}
	if v := v.Receive(ack(0), later); len(v.Acts) != 1 || v.Acts[0].Kind != tick.Input || v.Acts[0].Epoch != 7 {
		t.Errorf("the end of the silence gave %+v, want the input again", v.Acts)
	}
}

func TestCommandNumbersMaySkipButNotGoBack(t *testing.T) {
	v := greeted(t)
	for _, number := range []uint64{40, 41, 90} {
		if v := v.Receive(command(number), opened); len(v.Acts) != 1 || v.Acts[0].Number != number {
			t.Errorf("command %d got %+v", number, v.Refused)
		}
	}
	for _, number := range []uint64{90, 50, 0} {
		if v := v.Receive(command(number), opened); len(v.Acts) > 0 || v.Refused == nil || v.Refused.Code != wire.Stale || v.Refused.Command != 0 {
			t.Errorf("command %d got %+v, want it stale, and no command answered", number, v.Refused)
		}
	}
}

func TestOnlyAWellFormedLeaveGivesUpTheSeat(t *testing.T) {
	v, leave := greeted(t), wire.Request{Kind: wire.Leave}.Append(nil)
	for _, message := range [][]byte{ack(0), leave[:1], append(leave, 0)} {
		if v.Receive(message, opened).Leave {
			t.Errorf("%x was taken for a leave", message)
		}
	}
	if v := v.Receive(leave, opened); !v.Leave || v.Refused != nil {
		t.Errorf("a leave got %+v", v)
	}
}

func TestHelloWithANumberThatJavaScriptCannotHoldIsRefused(t *testing.T) {
	for _, key := range []string{"session", "epoch", "heard", "commands"} {
		v := New("shop", manifest(t), opened).Receive([]byte(`{"type":"hello","protocol":2,"`+key+`":1000000000000001}`), opened)
		if v.Hello != nil || v.Goodbye.Code != wire.Range {
			t.Errorf("%s: got %+v", key, v)
		}
	}
}

func TestClientAtTheFullRateWithAMistakeEachSecondStays(t *testing.T) {
	v := greeted(t)
	for n := range uint64(60 * messageRate) {
		message, mistaken := input(1, 1+n), n%messageRate == 0
		if mistaken {
			message = nil
		}
		v := v.Receive(message, opened.Add(time.Duration(n)*time.Second/messageRate))
		if v.Goodbye != nil || (v.Refused != nil) != mistaken {
			t.Fatalf("message %d got %+v and %+v", n, v.Refused, v.Goodbye)
		}
	}
}

func TestSlowReaderStaysThoughEveryCheckFindsItClogged(t *testing.T) {
	v := greeted(t)
	for second := range uint64(60) {
		now := opened.Add(time.Duration(second) * time.Second)
		v.Counters.CountUpdate()
		v.Receive(ack(second), now)
		if v := v.Check(now, true); v.Goodbye != nil {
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
	f.Add([]byte(`{"type":"hello","protocol":2,"session":1,"game":"x","params":{"a":"b"}}`))
	f.Add([]byte(hello + gap + string(command(5)) + gap + string(command(5)) + gap + "\x04\x00"))
	types := manifest(f)
	f.Fuzz(func(t *testing.T, script []byte) {
		v := New("shop", types, opened)
		var lastCommand uint64
		for message := range bytes.SplitSeq(script, []byte(gap)) {
			v := v.Receive(message, opened)
			if v.Refused != nil && (len(v.Acts) > 0 || v.Refused.Reason == "" || len(v.Refused.Reason) > 200) {
				t.Fatalf("%+v came with %+v, want a short reason and no act", v.Refused, v.Acts)
			}
			for _, act := range v.Acts {
				if !withinLimits(act.Value) {
					t.Fatalf("%+v passed", act.Value)
				}
				if act.Kind == tick.Command {
					if act.Number <= lastCommand {
						t.Fatalf("command %d passed after %d", act.Number, lastCommand)
					}
					lastCommand = act.Number
				}
			}
			if v.Goodbye != nil {
				return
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

func TestAllThatTheLongestStallPilesUpIsTaken(t *testing.T) {
	const clientRate, clientBurst, acks = 400, 800, 4
	v := greeted(t)
	for n := range uint64(clientBurst + (clientRate+acks)*idleTimeout/time.Second) {
		if v := v.Receive(input(1, 1+n), opened); v.Refused != nil {
			t.Fatalf("message %d got %+v", n, v.Refused)
		}
	}
}

func TestClientSomewhatOverTheRateIsRefusedAndStays(t *testing.T) {
	const rate = messageRate * 3 / 2
	v, refused := greeted(t), 0
	for n := range uint64(120 * rate) {
		v := v.Receive(input(1, 1+n), opened.Add(time.Duration(n)*time.Second/rate))
		if v.Goodbye != nil {
			t.Fatalf("message %d got %+v", n, v.Goodbye)
		}
		if v.Refused != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("nothing was refused")
	}
}

func TestInputThatFindsNoRoomIsOfferedAgainAndNotRefused(t *testing.T) {
	v := greeted(t)
	v.Receive(push(1, 1), opened)
	letGo := v.Receive(input(1, 2), opened).Acts[0]
	if refused := v.InboxFull(letGo.Act); refused != nil {
		t.Errorf("got %+v", refused)
	}
	if v := v.Check(opened, false); len(v.Acts) != 1 || v.Acts[0].Value != letGo.Value {
		t.Errorf("the next check gave %+v", v.Acts)
	}
}
