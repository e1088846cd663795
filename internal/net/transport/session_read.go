package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gobwas/ws"
)

const streamRead = 512 // every session has a buffer of this size

func (c *webTransportConn) readStream() {
	reader := bufio.NewReaderSize(c.stream, streamRead)
	err := c.readMessages(reader)
	if v, ok := errors.AsType[*violation](err); ok {
		c.close(v.reason, v)
		_, err = reader.WriteTo(io.Discard)
	}
	if err != nil {
		c.end(err)
		return
	}
	c.close("", nil)
	<-c.web.Context().Done()
	c.end(nil)
}

// readMessages returns nil if the client finishes the stream between two messages.
func (c *webTransportConn) readMessages(reader *bufio.Reader) error {
	var message bytes.Buffer // grows with what has arrived, not with what was announced
	for {
		size, err := readSize(reader, c.server.options.MaxMessage)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if size <= reader.Buffered() { // as nearly all are
			whole, _ := reader.Peek(size)
			message.Write(whole)
			_, _ = reader.Discard(size)
		} else if _, err := io.CopyN(&message, reader, int64(size)); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		if v := c.deliver(message.Bytes(), Receiver.Receive); v != nil {
			return v
		}
		time.Sleep(c.budget.spendBytes(time.Now(), size))
		message.Reset()
		if message.Cap() > keepBuffer {
			message = bytes.Buffer{}
		}
	}
}

func readSize(reader *bufio.Reader, limit int) (int, error) {
	var size uint64
	for i := range binary.MaxVarintLen32 {
		b, err := reader.ReadByte()
		if errors.Is(err, io.EOF) && i > 0 {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		size |= uint64(b&0x7f) << (7 * i)
		if size > uint64(limit) {
			return 0, &violation{ws.StatusMessageTooBig, fmt.Sprintf("a message may have at most %d bytes", limit)}
		}
		if b < 0x80 {
			return int(size), nil
		}
	}
	return 0, &violation{ws.StatusProtocolError, "malformed message length"}
}

func (c *webTransportConn) readDatagrams() {
	for {
		datagram, err := c.web.ReceiveDatagram(context.Background())
		if err != nil {
			return // the stream's reader finds out why
		}
		var v *violation
		if len(datagram) > MaxDatagram {
			v = &violation{ws.StatusMessageTooBig, fmt.Sprintf("a datagram may have at most %d bytes", MaxDatagram)}
		} else {
			v = c.budget.spendDatagram(time.Now(), len(datagram))
			if v == nil {
				v = c.deliver(datagram, receiveDatagram)
			}
		}
		if v != nil {
			c.close(v.reason, v)
		}
	}
}

func receiveDatagram(r Receiver, datagram []byte) {
	if r, ok := r.(DatagramReceiver); ok {
		r.ReceiveDatagram(datagram)
	}
}

func (c *webTransportConn) deliver(message []byte, to func(Receiver, []byte)) *violation {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	if len(message) == 0 {
		return c.budget.spendIdleFrame(time.Now())
	}
	if !c.closing.Load() {
		to(c.receiver, message)
	}
	return nil
}
