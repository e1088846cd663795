package recording

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

// inbox is a tick.In as it is written. The order of the fields, here and in its parts, is the format.
type inbox struct {
	_            struct{} `cbor:",toarray"`
	Date         int64
	Joins        []join
	Leaves       []leave
	Links        []link
	Setbacks     []setback
	Acts         []act
	Posts        []post
	Requests     []request
	Replies      []reply
	Sectors      []sector
	Stop, Idle   bool
	Saved, Flush uint64
	Orders       []order
}

// act has no number for its type, since another build may number them otherwise. The value's shape names it.
type act struct {
	_       struct{} `cbor:",toarray"`
	Seat    tick.Seat
	Verb    tick.ActKind
	Number  uint64
	Session uint64
	Value   []byte
	For     uint64
	Seen    uint64
}

type post struct {
	_     struct{} `cbor:",toarray"`
	ID    string
	Seat  tick.Seat
	Event []byte
}

type sector struct {
	_        struct{} `cbor:",toarray"`
	X, Y     int32
	Made     bool
	Entities []byte
}

func packInbox(codec *codec.Codec, in *tick.In) *inbox {
	b := &inbox{Date: in.Date, Stop: in.Stop, Idle: in.Deserted, Saved: in.Saved, Flush: in.Flush}
	b.packSeats(codec, in)
	b.packRequests(codec, in)
	b.packOrders(in)
	for _, a := range in.Acts {
		packed := act{Seat: a.Seat, Verb: a.Kind, Number: a.Number, Session: a.Session, For: a.For, Seen: a.Seen}
		switch a.Kind {
		case tick.Input:
			packed.Value = codec.EncodeValue(schema.Components, a.Value)
		case tick.Command:
			packed.Value = codec.EncodeValue(schema.Commands, a.Value)
		}
		b.Acts = append(b.Acts, packed)
	}
	for _, p := range in.Posts {
		b.Posts = append(b.Posts, post{ID: p.ID, Seat: p.Seat, Event: codec.EncodePost(p.Envelope, p.Event)})
	}
	for _, s := range in.Sectors {
		b.Sectors = append(b.Sectors, sector{X: s.Sector.X, Y: s.Sector.Y, Made: s.Generated, Entities: codec.EncodeEntities(s.Entities)})
	}
	return b
}

// unpack is the reverse of packInbox, into today's types. It leaves out acts and events whose types are retired.
func (b *inbox) unpack(codec *codec.Codec, manifest *schema.Manifest) (in tick.In, problem error) {
	in = tick.In{Date: b.Date, Stop: b.Stop, Deserted: b.Idle, Saved: b.Saved, Flush: b.Flush}
	problem = cmp.Or(b.unpackSeats(codec, &in), b.unpackRequests(codec, &in))
	b.unpackOrders(&in)
	in.Acts = slices.Grow(in.Acts, len(b.Acts))
	for _, a := range b.Acts {
		unpacked, err := a.unpack(codec, manifest)
		problem = cmp.Or(problem, err)
		if unpacked.Value != nil || a.Verb == tick.Release {
			in.Acts = append(in.Acts, unpacked)
		}
	}
	for _, p := range b.Posts {
		decoded, err := codec.DecodePost(p.Event)
		problem = cmp.Or(problem, err)
		if decoded.Event != nil {
			in.Posts = append(in.Posts, tick.Delivery{ID: p.ID, Seat: p.Seat, Event: decoded.Event, Envelope: decoded.Envelope})
		}
	}
	for _, s := range b.Sectors {
		entities, err := codec.DecodeEntities(s.Entities)
		problem = cmp.Or(problem, err)
		in.Sectors = append(in.Sectors, tick.SectorContents{Sector: tick.Sector{X: s.X, Y: s.Y}, Generated: s.Made, Entities: entities})
	}
	return in, problem
}

func (a act) unpack(codec *codec.Codec, manifest *schema.Manifest) (unpacked tick.Act, err error) {
	unpacked = tick.Act{Seat: a.Seat, Kind: a.Verb, Number: a.Number, Session: a.Session, For: a.For, Seen: a.Seen}
	if a.Verb == tick.Release {
		return unpacked, nil
	}
	unpacked.Value, err = codec.DecodeValue(a.Value)
	if unpacked.Value == nil {
		return unpacked, err
	}
	role, entries, goType := "a command", manifest.Commands, reflect.TypeOf(unpacked.Value).Elem()
	if a.Verb == tick.Input {
		role, entries = "an input", manifest.Inputs
	}
	unpacked.Type = slices.IndexFunc(entries, func(e schema.Entry) bool { return e.Type.Go == goType })
	if unpacked.Type < 0 {
		return unpacked, fmt.Errorf("%v was sent as %s, but is not declared as one", goType, role)
	}
	return unpacked, nil
}
