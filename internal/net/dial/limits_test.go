package dial

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"testing"
)

// endless reads as whatever the buffer held.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestMessageOfTheLongestLengthIsReadAndALongerOneRefused(t *testing.T) {
	with := func(header []byte, size uint64) io.Reader {
		return io.MultiReader(bytes.NewReader(header), io.LimitReader(endless{}, int64(size)))
	}
	frame := func(first byte, size uint64) io.Reader {
		return with(binary.BigEndian.AppendUint64([]byte{first, 127}, size), size)
	}
	for name, sending := range map[string]func(size uint64) Socket{
		"a frame": func(size uint64) Socket { return newWebSocket(recording{Reader: frame(0x82, size)}) },
		"fragments": func(size uint64) Socket {
			return newWebSocket(recording{Reader: io.MultiReader(frame(0x02, 1<<16), frame(0x80, size-1<<16))})
		},
		"a session": func(size uint64) Socket {
			return &WebTransportConn{reader: bufio.NewReader(with(binary.AppendUvarint(nil, size), size))}
		},
	} {
		for _, size := range []uint64{256 << 20, 256<<20 + 1, 1 << 32} {
			var read int64
			body, err := sending(size).Next()
			if err == nil {
				read, err = io.Copy(io.Discard, body)
			}
			if fits := size == 256<<20; fits != (err == nil) || fits && read != int64(size) || !fits && read > 1<<16 {
				t.Errorf("of %d bytes in %s, %d were read, with the error %v", size, name, read, err)
			}
		}
	}
}
