package wire

import "errors"

const datagramByte = 6

// Acknowledgement says how far a client has got.
type Acknowledgement struct {
	Updates     uint64 // received on this connection's stream
	Epoch, Tick uint64 // of its newest frame
	Ping        uint64 // if not 0, the next frame is to repeat it
}

// Datagram is a client's datagram:
//
//	byte 6, uvarint updates, epoch, tick, probe and skipped, then acts, each a uvarint length and a request
//
// The acts are copies of some that follow one another on the stream, and serve if they come before those do.
type Datagram struct {
	Acknowledgement
	Skipped uint64 // how many acts the connection had before these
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

// Read fills the datagram from a message, of which its acts are then part.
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
		d.Acts, rest = append(d.Acts, rest[:size]), rest[size:]
	}
	return err
}
