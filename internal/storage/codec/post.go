package codec

import (
	"encoding/binary"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// textsOf lists an envelope's parts in the order in which they are written.
func textsOf(e *tick.Envelope) []*string {
	return []*string{&e.From.Kind, &e.From.Key, &e.Sender, &e.Addressee.Player, &e.Addressee.World.Kind, &e.Addressee.World.Key, &e.Reason}
}

// EncodePost writes an event, given by pointer, in its envelope. With an empty one it is as EncodeValue.
func (c *Codec) EncodePost(envelope tick.Envelope, event any) []byte {
	if envelope == (tick.Envelope{}) {
		return c.EncodeValue(schema.Events, event)
	}
	blob := begin(postBlob, 96)
	for _, text := range textsOf(&envelope) {
		blob = append(binary.AppendUvarint(blob, uint64(len(*text))), *text...)
	}
	return seal(c.writers[schema.Events].append(blob, event))
}

// DecodePost is the reverse of EncodePost. The event is nil if its type is retired or migrates to nothing.
func (c *Codec) DecodePost(data []byte) (post tick.Post, err error) {
	r, envelope := openPost(data)
	post.Envelope = envelope
	post.Event, err = c.readLast(&r)
	return post, err
}

// openPost reads up to the value.
func openPost(data []byte) (r reader, envelope tick.Envelope) {
	if len(data) < 2 || data[1] != postBlob {
		return open(data, valueBlob), envelope
	}
	r = open(data, postBlob)
	for _, text := range textsOf(&envelope) {
		*text = string(r.bytes())
	}
	return r, envelope
}
