package wire

import "errors"

// datagramByte is the first byte of a client's datagram.
const datagramByte = 6

// Acknowledgement says what a client has received.
type Acknowledgement struct {
	Updates     uint64 // How many updates have arrived on this connection's stream.
	Epoch, Tick uint64 // The newest frame that the client acknowledges.
	Ping        uint64 // If this is not 0, the server echoes it in the next frame.
}

// Datagram is a client's datagram:
//
//	byte 6, uvarint updates, epoch, tick, ping and skipped, then acts, each a uvarint length and a request
//
// An act is an input or a command. Acts holds copies of consecutive acts that were also sent on the
// stream. The server uses whichever copy arrives first.
type Datagram struct {
	Acknowledgement
	Skipped uint64 // How many acts were sent on the connection before these.
	Acts    [][]byte
}

// Append writes the datagram, with as many of its acts as fit.
func (d Datagram) Append(dst []byte) []byte {
	const lengthSize = 2
	limit := len(dst) + MaxDatagram
	dst = appendNumbers(append(dst, datagramByte), d.Updates, d.Epoch, d.Tick, d.Ping, d.Skipped)
	for _, act := range d.Acts {
		if len(dst)+lengthSize+len(act) > limit {
			break
		}
		dst = append(appendNumbers(dst, uint64(len(act))), act...)
	}
	return dst
}

// Read decodes a message into d. The acts point into the message.
func (d *Datagram) Read(message []byte) error {
	d.Acts = d.Acts[:0]
	if len(message) == 0 || message[0] != datagramByte {
		return errors.New("it is not a client's datagram")
	}
	rest, err := readNumbers(message[1:], &d.Updates, &d.Epoch, &d.Tick, &d.Ping, &d.Skipped)
	for err == nil && len(rest) > 0 {
		var size uint64
		rest, err = readNumbers(rest, &size)
		if err != nil || size > uint64(len(rest)) {
			return errCutShort
		}
		d.Acts = append(d.Acts, rest[:size])
		rest = rest[size:]
	}
	return err
}
