package recording

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

type join struct {
	_         struct{} `cbor:",toarray"`
	Seat      tick.Seat
	Player    string
	Params    map[string]string
	Character []byte
	Version   int64
	Spectator bool
	Party     tick.Seat
	HeldHere  bool
	SkipAdmit bool
	Home      address
	Match     *match
}

type match struct {
	_           struct{} `cbor:",toarray"`
	Queue, Mode string
	Party       int
}

type leave struct {
	_     struct{} `cbor:",toarray"`
	Seat  tick.Seat
	Cause tick.LeaveCause
	Text  string
	To    address
	Match *match
}

type connectionChange struct {
	_          struct{} `cbor:",toarray"`
	Seat       tick.Seat
	Connected  bool
	Session    uint64
	FirstEpoch uint64
	LoginHash  uint64
}

type transferFailure struct {
	_      struct{} `cbor:",toarray"`
	Seats  []tick.Seat
	Reason string
}

// address is a world's name. Player is always empty, and keeps its place in the format.
type address struct {
	_                 struct{} `cbor:",toarray"`
	Player, Kind, Key string
}

func packAddress(id tick.WorldID) address { return address{Kind: id.Kind, Key: id.Key} }

func (a address) unpack() tick.WorldID { return tick.WorldID{Kind: a.Kind, Key: a.Key} }

func packMatch(m *tick.Match) *match {
	if m == nil {
		return nil
	}
	return &match{Queue: m.Queue, Mode: m.Mode, Party: m.Party}
}

func (m *match) unpack() *tick.Match {
	if m == nil {
		return nil
	}
	return &tick.Match{Queue: m.Queue, Mode: m.Mode, Party: m.Party}
}

func (b *inbox) packSeats(codec *codec.Codec, in *tick.In) {
	for _, j := range in.Joins {
		packed := join{
			Seat:      j.Seat,
			Player:    j.Player,
			Params:    j.Params,
			Spectator: j.Spectator,
			Party:     j.Party,
			HeldHere:  j.HeldHere,
			SkipAdmit: j.SkipAdmit,
			Home:      packAddress(j.Home),
			Match:     packMatch(j.Match),
		}
		if j.Character != nil {
			packed.Character = codec.EncodeCharacter(*j.Character)
			packed.Version = j.Character.Version
		}
		b.Joins = append(b.Joins, packed)
	}
	for _, l := range in.Leaves {
		b.Leaves = append(b.Leaves, leave{
			Seat:  l.Seat,
			Cause: l.Cause,
			Text:  l.Text,
			To:    packAddress(l.To),
			Match: packMatch(l.Match),
		})
	}
	for _, l := range in.Connections {
		b.Connections = append(b.Connections, connectionChange{
			Seat:       l.Seat,
			Connected:  l.Connected,
			Session:    l.Session,
			FirstEpoch: l.FirstEpoch,
			LoginHash:  l.LoginHash,
		})
	}
	for _, s := range in.TransferFailures {
		b.TransferFailures = append(b.TransferFailures, transferFailure{Seats: s.Seats, Reason: s.Reason})
	}
}

func (b *inbox) unpackSeats(codec *codec.Codec, in *tick.In) (firstErr error) {
	for _, j := range b.Joins {
		unpacked := tick.Join{
			Seat:      j.Seat,
			Player:    j.Player,
			Params:    j.Params,
			Spectator: j.Spectator,
			Party:     j.Party,
			HeldHere:  j.HeldHere,
			SkipAdmit: j.SkipAdmit,
			Home:      j.Home.unpack(),
			Match:     j.Match.unpack(),
		}
		if j.Character != nil {
			character, err := codec.DecodeCharacter(j.Character)
			firstErr = cmp.Or(firstErr, err)
			character.Version = j.Version
			unpacked.Character = &character
		}
		in.Joins = append(in.Joins, unpacked)
	}
	for _, l := range b.Leaves {
		in.Leaves = append(in.Leaves, tick.Leave{
			Seat:  l.Seat,
			Cause: l.Cause,
			Text:  l.Text,
			To:    l.To.unpack(),
			Match: l.Match.unpack(),
		})
	}
	for _, l := range b.Connections {
		in.Connections = append(in.Connections, tick.ConnectionChange{
			Seat:       l.Seat,
			Connected:  l.Connected,
			Session:    l.Session,
			FirstEpoch: l.FirstEpoch,
			LoginHash:  l.LoginHash,
		})
	}
	for _, s := range b.TransferFailures {
		in.TransferFailures = append(in.TransferFailures, tick.TransferFailure{Seats: s.Seats, Reason: s.Reason})
	}
	return firstErr
}
