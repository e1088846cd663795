package integration_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/wire"
)

func TestBadMessagesAreAnsweredCountedAndKeptFromTheWorld(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		r := s.joinRaw("mal")
		want := func(code wire.Code, command uint64, reason string) {
			t.Helper()
			if command != 0 {
				r.awaitUpdate(string(append([]byte{byte(command)}, code+" "...)), reason)
			} else if got := expect[*wire.Refused](r); got.Code != code || !strings.Contains(got.Reason, reason) {
				t.Errorf("got %+v, want %s because of %q", got, code, reason)
			}
		}
		r.send(nil)
		want(wire.Malformed, 0, "empty")
		r.hello("again")
		want(wire.Malformed, 0, "not an ack")
		r.send(wire.Request{Kind: wire.Command, Epoch: 1, Number: 1, Type: 99}.Append(nil))
		want(wire.Malformed, 1, "no command number 99")
		for i, power := range []float64{11, -1, math.NaN(), math.Inf(1)} {
			r.throw(uint64(2+i), power)
			want(wire.Range, uint64(2+i), "power")
		}
		r.steer(1, 0, math.Inf(-1))
		want(wire.Range, 0, "steer")
		r.steer(1, 1, 0)
		want(wire.Stale, 0, "input 1 came after input 1")
		r.throw(5, 1)
		want(wire.Stale, 0, "command 5 came after command 5")
		r.ack(1 << 40)
		want(wire.Stale, 0, "more than were sent")

		r.throw(6, 10)
		s.diary.await(t, "thrown")
		r.drop()
		must(t, s.shutdown())
		wantEqual(t, "commands that reached the world", s.diary.count("thrown"), 1)
		s.log.await(t, "msg=stopped", "refused.malformed=3 refused.range=5 refused.stale=3")
	})
}

func TestClientThatKeepsSendingRubbishIsDisconnected(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		r := s.joinRaw("mal")
		for range 100 {
			r.send([]byte("rubbish"))
		}
		refusals, err := r.goodbye()
		wantEqual(t, "refusals", refusals, 21)
		wantError(t, err, client.Error{Code: "malformed", Reason: "too many"})
		s.diary.await(t, "leave mal dropped")
		wantEqual(t, "lines about the messages", s.log.count("refused a client's message"), 1)
	})
}

func TestFloodIsCutOffWhileOthersPlayOn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann, r := s.join("ann", ""), s.joinRaw("mal")
		for n := range uint64(250) {
			r.steer(1+n, 1, 0)
		}
		for range 12_500 {
			r.ack(0)
		}
		r.wantGoodbye(client.Error{Code: "flood", Reason: "500 messages", Retry: true})
		wantFullRate(t, ann, 31)
		wantEqual(t, "left in the world", names(ann.View()), "ann")
	})
}

func TestOversizedMessageEndsTheConnectionWithAReason(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		s.rules.Worlds[0].Grace = -1
		r := s.joinRaw("mal")
		r.send(make([]byte, wire.MaxRequest+1))
		_, err := r.control()
		wantEqual(t, "the close status", websocket.CloseStatus(err), websocket.StatusMessageTooBig)
		wantText(t, err.Error(), "65536 bytes")
		s.diary.await(t, "leave mal dropped")
		s.log.await(t, "refused a client's message", "code=range")
	})
}

func TestBadHelloIsRefusedForGood(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		for hello, want := range map[string]client.Error{
			`{"type":"hello","protocol":1,"params":[]}`:      {Code: "protocol", Reason: "protocol 1 and the server protocol 2; reload or update"},
			`{"type":"hello","protocol":2}`:                  {Code: "malformed", Reason: "needs a session"},
			`{"type":"hello","protocol":2,"game":"chess"}`:   {Code: "protocol", Reason: `"chess", and this server runs "yard"`},
			`{"type":"hello","protocol":2,"params":{"a":1}}`: {Code: "malformed", Reason: "object of strings"},
			"\x01\x00":                  {Code: "malformed", Reason: "must be a hello"},
			strings.Repeat(" ", 17_000): {Code: "malformed", Reason: "the most is 16384"},
		} {
			r := s.dial()
			r.send([]byte(hello))
			r.wantGoodbye(want)
		}
		wantEqual(t, "worlds made", s.diary.count("start"), 0)
	})
}

func TestConnectionWithNoHelloEndsAfterTenSeconds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		began := time.Now()
		s.dial().wantGoodbye(client.Error{Code: "timeout", Reason: "no hello", Retry: true})
		wantEqual(t, "the wait", time.Since(began), 10*time.Second)
	})
}
