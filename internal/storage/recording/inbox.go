package recording

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

// inbox is a tick.In as it is written. The order of the fields, here and in its parts, is the
// format.
type inbox struct {
	_                struct{} `cbor:",toarray"`
	Date             int64
	Joins            []join
	Leaves           []leave
	Connections      []connectionChange
	TransferFailures []transferFailure
	Acts             []act
	Posts            []post
	Requests         []request
	Replies          []reply
	Sectors          []sector
	Stop             bool
	Deserted         bool
	Saved, Flush     uint64
	Orders           []order
}

// act is a tick.Act as it is written. It leaves out the number of the value's type, since another
// build may number the types differently. The value's shape identifies the type instead.
type act struct {
	_       struct{} `cbor:",toarray"`
	Seat    tick.Seat
	Kind    tick.ActKind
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
	_         struct{} `cbor:",toarray"`
	X, Y      int32
	Generated bool
	Entities  []byte
}

func packInbox(codec *codec.Codec, in *tick.In) *inbox {
	b := &inbox{Date: in.Date, Stop: in.Stop, Deserted: in.Deserted, Saved: in.Saved, Flush: in.Flush}
	b.packSeats(codec, in)
	b.packRequests(codec, in)
	b.packOrders(in)
	for _, a := range in.Acts {
		packed := act{Seat: a.Seat, Kind: a.Kind, Number: a.Number, Session: a.Session, For: a.For, Seen: a.Seen}
		if a.Kind != tick.Release {
			packed.Value = codec.EncodeValue(familyOf(a.Kind), a.Value)
		}
		b.Acts = append(b.Acts, packed)
	}
	for _, p := range in.Posts {
		b.Posts = append(b.Posts, post{ID: p.ID, Seat: p.Seat, Event: codec.EncodePost(p.Envelope, p.Event)})
	}
	for _, s := range in.Sectors {
		b.Sectors = append(b.Sectors, sector{
			X:         s.Sector.X,
			Y:         s.Sector.Y,
			Generated: s.Generated,
			Entities:  codec.EncodeEntities(s.Entities),
		})
	}
	return b
}

// unpack is the reverse of packInbox, and converts values to the current types. It leaves out acts
// and events whose types are retired.
func (b *inbox) unpack(codec *codec.Codec, manifest *schema.Manifest) (in tick.In, firstErr error) {
	in = tick.In{Date: b.Date, Stop: b.Stop, Deserted: b.Deserted, Saved: b.Saved, Flush: b.Flush}
	firstErr = cmp.Or(b.unpackSeats(codec, &in), b.unpackRequests(codec, &in))
	b.unpackOrders(&in)
	in.Acts = slices.Grow(in.Acts, len(b.Acts))
	for _, a := range b.Acts {
		unpacked, err := a.unpack(codec, manifest)
		firstErr = cmp.Or(firstErr, err)
		if unpacked.Value != nil || a.Kind == tick.Release {
			in.Acts = append(in.Acts, unpacked)
		}
	}
	for _, p := range b.Posts {
		decoded, err := codec.DecodePost(p.Event)
		firstErr = cmp.Or(firstErr, err)
		if decoded.Event != nil {
			in.Posts = append(in.Posts, tick.Delivery{
				ID:       p.ID,
				Seat:     p.Seat,
				Event:    decoded.Event,
				Envelope: decoded.Envelope,
			})
		}
	}
	for _, s := range b.Sectors {
		entities, err := codec.DecodeEntities(s.Entities)
		firstErr = cmp.Or(firstErr, err)
		in.Sectors = append(in.Sectors, tick.SectorContents{
			Sector:    tick.Sector{X: s.X, Y: s.Y},
			Generated: s.Generated,
			Entities:  entities,
		})
	}
	return in, firstErr
}

func (a act) unpack(codec *codec.Codec, manifest *schema.Manifest) (unpacked tick.Act, err error) {
	unpacked = tick.Act{Seat: a.Seat, Kind: a.Kind, Number: a.Number, Session: a.Session, For: a.For, Seen: a.Seen}
	if a.Kind == tick.Release {
		return unpacked, nil
	}
	unpacked.Value, err = codec.DecodeValue(a.Value)
	if unpacked.Value == nil {
		return unpacked, err
	}
	err = setType(&unpacked, manifest)
	return unpacked, err
}

// setType gives an act the number that this build has for the type of its value.
func setType(a *tick.Act, manifest *schema.Manifest) error {
	goType := reflect.TypeOf(a.Value).Elem()
	role, entries := "a command", manifest.Commands
	if a.Kind == tick.Input {
		role, entries = "an input", manifest.Inputs
	}
	a.Type = slices.IndexFunc(entries, func(e schema.Entry) bool { return e.Type.Go == goType })
	if a.Type < 0 {
		return fmt.Errorf("%v was sent as %s, but is not declared as one", goType, role)
	}
	return nil
}

// familyOf returns the family of the value of an input or a command.
func familyOf(kind tick.ActKind) schema.Family {
	if kind == tick.Input {
		return schema.Components
	}
	return schema.Commands
}

// withOwnJoins returns an inbox whose joins are copies. Game code is given their params, and may change
// those.
func withOwnJoins(in tick.In) tick.In {
	in.Joins = slices.Clone(in.Joins)
	for i, j := range in.Joins {
		in.Joins[i].Params = maps.Clone(j.Params)
	}
	return in
}
