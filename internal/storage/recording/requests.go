package recording

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

type request struct {
	_       struct{} `cbor:",toarray"`
	ID      int64
	To      address
	Timeout int64
	Event   []byte
}

type reply struct {
	_        struct{} `cbor:",toarray"`
	ID       int64
	Event    []byte // The event is nil if the request failed.
	Error    string
	TimedOut bool
}

func (b *inbox) packRequests(codec *codec.Codec, in *tick.In) {
	for _, r := range in.Requests {
		event := codec.EncodePost(tick.Envelope{Sent: r.Sent}, r.Event)
		b.Requests = append(b.Requests, request{ID: r.ID, To: packAddress(r.To), Timeout: r.Timeout, Event: event})
	}
	for _, r := range in.Replies {
		packed := reply{ID: r.ID, Error: r.Error, TimedOut: r.TimedOut}
		if r.Event != nil {
			packed.Event = codec.EncodePost(tick.Envelope{Sent: r.Sent}, r.Event)
		}
		b.Replies = append(b.Replies, packed)
	}
}

func (b *inbox) unpackRequests(codec *codec.Codec, in *tick.In) (firstErr error) {
	for _, r := range b.Requests {
		decoded, err := codec.DecodePost(r.Event)
		firstErr = cmp.Or(firstErr, err)
		if decoded.Event != nil {
			in.Requests = append(in.Requests, tick.Request{
				ID:      r.ID,
				To:      r.To.unpack(),
				Timeout: r.Timeout,
				Event:   decoded.Event,
				Sent:    decoded.Sent,
			})
		}
	}
	for _, r := range b.Replies {
		unpacked := tick.Reply{ID: r.ID, Error: r.Error, TimedOut: r.TimedOut}
		if r.Event != nil {
			decoded, err := codec.DecodePost(r.Event)
			unpacked.Event = decoded.Event
			unpacked.Sent = decoded.Sent
			firstErr = cmp.Or(firstErr, err)
			if unpacked.Event == nil {
				continue
			}
		}
		in.Replies = append(in.Replies, unpacked)
	}
	return firstErr
}
