package transport

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"testing/iotest"
)

type collector struct{ messages []string }

func (c *collector) Receive(message []byte) { c.messages = append(c.messages, string(message)) }
func (*collector) Closed(error)             {}

func FuzzWebTransportStream(f *testing.F) {
	const most = 2 * streamRead
	f.Add([]byte("\x02hi\x00\x81\x00a\x05cut"))
	f.Add(slices.Concat(binary.AppendUvarint(nil, most), make([]byte, most), binary.AppendUvarint(nil, most+1)))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var want []string
		rest, empty := stream, 0
		for {
			size, n := binary.Uvarint(rest)
			if n <= 0 || n > binary.MaxVarintLen32 || size > uint64(min(most, len(rest)-n)) {
				break
			}
			if message := rest[n:][:size]; size > 0 {
				want = append(want, string(message))
			} else {
				empty++
			}
			rest = rest[n+int(size):]
		}
		for _, reader := range []*bufio.Reader{
			bufio.NewReaderSize(bytes.NewReader(stream), streamRead), bufio.NewReaderSize(iotest.OneByteReader(bytes.NewReader(stream)), streamRead),
		} {
			var got collector
			c := &webTransportConn{server: &Server{options: Options{MaxMessage: most}}, receiver: &got, budget: newBudget(most)}
			err := c.readMessages(reader)
			if _, refused := errors.AsType[*violation](err); refused && empty > idleFrameRate*burstSeconds {
				return
			}
			if !slices.Equal(got.messages, want) || (err == nil) != (len(rest) == 0) {
				t.Fatalf("got %q and %v, want %q with %d bytes left", got.messages, err, want, len(rest))
			}
		}
	})
}
