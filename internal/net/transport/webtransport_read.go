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

const streamRead = 512 // The size of each connection's read buffer.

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

// readMessages delivers the stream's messages. It returns nil if the client finishes the stream
// between two of them.
func (c *webTransportConn) readMessages(reader *bufio.Reader) error {
	var message bytes.Buffer // It grows with the bytes that arrive, not with the announced size.
	for {
		size, err := readSize(reader, c.server.options.MaxMessage)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := readPayload(&message, reader, size); err != nil {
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

// readPayload appends the next size bytes to message.
func readPayload(message *bytes.Buffer, reader *bufio.Reader, size int) error {
	if size <= reader.Buffered() { // Nearly every message has arrived whole.
		whole, _ := reader.Peek(size)
		message.Write(whole)
		_, _ = reader.Discard(size)
		return nil
	}
	_, err := io.CopyN(message, reader, int64(size))
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// readSize reads a message's length, and fails as soon as it exceeds limit.
func readSize(reader *bufio.Reader, limit int) (int, error) {
	var size uint64
	for i := range binary.MaxVarintLen32 {
		b, err := reader.ReadByte()
		if errors.Is(err, io.EOF) && i > 0 {
			return 0, io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
		size |= uint64(b&0x7f) << (7 * i)
		if size > uint64(limit) {
			reason := fmt.Sprintf("a message may have at most %d bytes", limit)
			return 0, &violation{ws.StatusMessageTooBig, reason}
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
			return // The stream's reader reports the reason.
		}
		if v := c.handleDatagram(datagram); v != nil {
			c.close(v.reason, v)
		}
	}
}

func (c *webTransportConn) handleDatagram(datagram []byte) *violation {
	if v := c.budget.spendDatagram(time.Now(), len(datagram)); v != nil {
		return v
	}
	return c.deliver(datagram, receiveDatagram)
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
