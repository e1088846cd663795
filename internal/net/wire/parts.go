package wire

import "errors"

// PartSize is the most bytes of an update in one message. A browser shows a page nothing of a WebSocket message until
// it is whole, so a longer one on a slow line would look like silence.
const PartSize = 8 << 10

// maxUpdate is the most bytes in an update that a client puts together.
const maxUpdate = 256 << 20

// Split hands over an update as parts, each of which is good until the next.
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

// Parts puts a long update together again. The zero value is ready.
type Parts struct{ joined []byte }

// Add takes a part. It returns the update if that was its last, and otherwise nil.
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
