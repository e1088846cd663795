package codec

import (
	"encoding/binary"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// envelopeFields lists an envelope's strings in the order in which they are written.
func envelopeFields(e *tick.Envelope) []*string {
	return []*string{
		&e.From.Kind, &e.From.Key, &e.Sender,
		&e.Addressee.Player, &e.Addressee.World.Kind, &e.Addressee.World.Key, &e.Reason,
	}
}

// EncodePost writes an event, given by pointer, with its envelope. If the envelope is empty, the
// result is the same as that of EncodeValue.
func (c *Codec) EncodePost(envelope tick.Envelope, event any) []byte {
	if envelope == (tick.Envelope{}) {
		return c.EncodeValue(schema.Events, event)
	}
	return sealBlob(c.writers[schema.Events].append(beginPost(envelope), event))
}

// beginPost writes all of a post that comes before its event.
func beginPost(envelope tick.Envelope) []byte {
	blob := beginBlob(postBlob, 96)
	for _, text := range envelopeFields(&envelope) {
		blob = append(binary.AppendUvarint(blob, uint64(len(*text))), *text...)
	}
	blob = binary.AppendUvarint(blob, envelope.Sent.Instance)
	return binary.AppendVarint(blob, envelope.Sent.Now)
}

// EnvelopeOf reads a post's envelope. It needs no shapes, since it does not decode the event.
func EnvelopeOf(data []byte) (tick.Envelope, error) {
	r, envelope := openPost(data)
	r.value()
	return envelope, r.close()
}

// WithEnvelope returns a post with another envelope and the same event. EnvelopeOf must have
// accepted the post.
func WithEnvelope(data []byte, envelope tick.Envelope) []byte {
	r, _ := openPost(data)
	number, event := r.value()
	blob := binary.AppendUvarint(beginPost(envelope), uint64(number))
	blob = binary.AppendUvarint(blob, uint64(len(event)))
	return sealBlob(append(blob, event...))
}

// DecodePost is the reverse of EncodePost. The event is nil if its type is retired or migrates to
// nothing.
func (c *Codec) DecodePost(data []byte) (post tick.Post, err error) {
	r, envelope := openPost(data)
	post.Envelope = envelope
	post.Event, err = c.readLast(&r)
	return post, err
}

// openPost reads a post's envelope, and returns a reader that is at the event.
func openPost(data []byte) (r reader, envelope tick.Envelope) {
	if len(data) < 2 || data[1] != postBlob {
		return openBlob(data, valueBlob), envelope
	}
	r = openBlob(data, postBlob)
	for _, text := range envelopeFields(&envelope) {
		*text = string(r.bytes())
	}
	envelope.Sent = tick.Moment{Instance: r.uvarint(), Now: r.varint()}
	return r, envelope
}
