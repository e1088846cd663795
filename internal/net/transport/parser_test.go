package transport

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gobwas/ws"
	"pgregory.net/rapid"
)

const parserLimit = 300

func event(op ws.OpCode, payload []byte) string { return fmt.Sprintf("%d %q", op, payload) }

// parse feeds data in pieces of the given sizes, over and over, or whole if there are none.
func parse(data, pieces []byte) (events []string) {
	p := parser{maxMessage: parserLimit}
	for i := 0; len(data) > 0; i++ {
		n := len(data)
		if len(pieces) > 0 {
			n = min(n, 1+int(pieces[i%len(pieces)]))
		}
		piece := bytes.Clone(data[:n])
		data = data[n:]
		v := p.feed(piece, func(op ws.OpCode, payload []byte) *violation {
			events = append(events, event(op, payload))
			_ = append(payload, 0xff) // a Receiver may
			return nil
		})
		if v != nil {
			events = append(events, fmt.Sprint(v.status, v))
		}
		if len(p.message) > parserLimit || len(p.control) > ws.MaxControlFramePayloadSize {
			panic("the parser holds too much")
		}
		clear(piece) // as a driver reuses its buffer
	}
	return events
}

func FuzzParserIgnoresHowInputIsSplit(f *testing.F) {
	f.Add(slices.Concat(final(ws.OpBinary, strings.Repeat("abc", 50)), final(ws.OpText, "")), []byte{0})
	f.Add(slices.Concat(fragment(ws.OpText, "\xe2"), final(ws.OpPing, "ping"), fragment(ws.OpContinuation, ""),
		final(ws.OpContinuation, "\x82\xac"), closeFrame(1000, "bye"), final(ws.OpText, "late")), []byte{2, 0, 6})
	f.Add(encode(header(ws.OpBinary, true, 1<<30), "x"), []byte{4})
	f.Fuzz(func(t *testing.T, data, pieces []byte) {
		if whole, split := parse(data, nil), parse(data, pieces); !slices.Equal(whole, split) {
			t.Fatalf("whole: %v\nsplit: %v", whole, split)
		}
	})
}

func TestParserRecoversWhatWasFramed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		var want []string
		for _, message := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, parserLimit)).Draw(t, "messages") {
			op, rest := ws.OpBinary, string(message)
			for len(rest) > 0 && rapid.Bool().Draw(t, "fragment") {
				n := rapid.IntRange(1, len(rest)).Draw(t, "size")
				data = append(data, fragment(op, rest[:n])...)
				op, rest = ws.OpContinuation, rest[n:]
				if rapid.Bool().Draw(t, "ping") {
					data = append(data, final(ws.OpPing, "between")...)
					want = append(want, event(ws.OpPing, []byte("between")))
				}
			}
			data = append(data, final(op, rest)...)
			want = append(want, event(ws.OpBinary, message))
		}
		if got := parse(data, rapid.SliceOf(rapid.Byte()).Draw(t, "pieces")); !slices.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}
