package dial

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"sync"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

const maxMessage = 256 << 20 // bytes

// webSocket is a minimal WebSocket client, whose only synchronisation is a lock around writes. The
// channels and timeouts of a full library cost a fifth of the CPU time of a process with many bots.
type webSocket struct {
	conn   io.ReadWriteCloser
	input  bufio.Reader
	reader wsutil.Reader

	mu    sync.Mutex // Guards frame, and writes to conn.
	frame bytes.Buffer

	closing sync.Once
}

func newWebSocket(conn io.ReadWriteCloser) *webSocket {
	s := &webSocket{conn: conn}
	s.input.Reset(conn)
	s.reader = wsutil.Reader{
		Source:         &s.input,
		State:          ws.StateClientSide,
		MaxMessageSize: maxMessage,
		OnIntermediate: s.control,
	}
	return s
}

func (s *webSocket) Next() (io.Reader, error) {
	for {
		if _, err := s.input.Peek(1); err != nil {
			return nil, err
		}
		header, err := s.reader.NextFrame()
		if err == nil && header.OpCode.IsControl() {
			err = s.control(header, &s.reader)
			if err == nil {
				continue
			}
		}
		return &s.reader, err
	}
}

// control answers a ping or a close frame. For a close it returns an error with the server's status
// and reason.
func (s *webSocket) control(header ws.Header, payload io.Reader) error {
	var answer bytes.Buffer
	err := wsutil.ControlFrameHandler(&answer, ws.StateClientSide)(header, payload)
	if errors.Is(err, io.EOF) { // Between fragments, io.EOF would look like the end of the message.
		err = io.ErrUnexpectedEOF
	}
	if answer.Len() > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = s.conn.Write(answer.Bytes()) // If this fails, so does the next read.
	}
	return err
}

func (s *webSocket) Write(message []byte) error {
	header := ws.Header{Fin: true, OpCode: ws.OpBinary, Masked: true, Length: int64(len(message))}
	_, _ = rand.Read(header.Mask[:]) // It never fails.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frame.Reset()
	_ = ws.WriteHeader(&s.frame, header) // Writing to a buffer never fails.
	s.frame.Write(message)
	frame := s.frame.Bytes()
	ws.Cipher(frame[len(frame)-len(message):], header.Mask, 0)
	_, err := s.conn.Write(frame)
	return err
}

func (s *webSocket) Close() { s.closing.Do(func() { _ = s.conn.Close() }) }
