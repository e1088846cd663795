package wire

import "errors"

// PartSize is the most bytes of an update that go in one message. A browser delivers a WebSocket
// message only when it is complete, so a longer one on a slow connection would look like silence.
const PartSize = 8 << 10

// maxUpdate is the size limit of an update that a client reassembles, in bytes.
const maxUpdate = 256 << 20

// Split cuts an update into parts and calls send with each. A part is valid only during the call.
func Split(update []byte, send func(part []byte)) {
	part := make([]byte, 0, 1+PartSize)
	for len(update) > PartSize {
		send(append(append(part, updatePart), update[:PartSize]...))
		update = update[PartSize:]
	}
	send(append(append(part, lastPart), update...))
}

// IsPart reports whether a message on the server's stream is a part of an update.
func IsPart(message []byte) bool {
	return len(message) > 0 && (message[0] == updatePart || message[0] == lastPart)
}

// Parts reassembles an update that Split has cut up. The zero value is ready to use.
type Parts struct{ joined []byte }

// Add takes the next part. It returns the update after the last part, and nil before that.
func (p *Parts) Add(part []byte) (update []byte, err error) {
	if len(p.joined)+len(part)-1 > maxUpdate {
		return nil, errors.New("its parts add up to more than 256 MiB")
	}
	p.joined = append(p.joined, part[1:]...)
	if part[0] == updatePart {
		return nil, nil
	}
	update, p.joined = p.joined, nil
	if !IsUpdate(update) {
		return nil, errors.New("its parts do not make an update")
	}
	return update, nil
}
