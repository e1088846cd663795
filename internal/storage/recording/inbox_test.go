package recording

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

func fullInbox() tick.In {
	entities := []tick.Entity{{ID: 5, Components: []any{&Purse{3}}, Timers: []tick.Timer{{ID: 1, Dated: true, Due: 2, Event: &Gift{4}}}}}
	address := tick.WorldID{Kind: "hall", Key: "2"}
	return tick.In{
		Date: 1, Stop: true, Deserted: true, Saved: 2, Flush: 3,
		Joins: []tick.Join{{Seat: 4, Player: "ann", Account: "account:a", Params: map[string]string{"not UTF-8": "\xff"},
			Character: &tick.Character{Instance: 5, Now: 6, Entities: entities, Version: 7, Account: "account:a"},
			Spectator: true, Party: 17, HeldHere: true, SkipAdmit: true, Home: address, Match: &tick.Match{Queue: "duel", Mode: "fast", Party: 18},
		}, {Seat: 5, Spectator: true}, {Seat: 6, HeldHere: true}},
		Orders:           []tick.AdminOrder{{Action: tick.Set, Entity: 40, Component: "purse", Fields: `{"coins":41}`}},
		Leaves:           []tick.Leave{{Seat: 8, Cause: tick.Kicked, Text: "out", To: address, Match: &tick.Match{Queue: "duel", Mode: "slow", Party: 40}}},
		Connections:      []tick.ConnectionChange{{Seat: 19, Connected: true, Session: 20, FirstEpoch: 41, LoginHash: 1 << 63, Account: "account:b"}},
		TransferFailures: []tick.TransferFailure{{Seats: []tick.Seat{21, 22}, Reason: "full"}},
		Requests:         []tick.Request{{Sent: tick.Moment{Instance: 83, Now: 84}, ID: 23, To: address, Timeout: 24, Event: &Gift{25}}},
		Replies:          []tick.Reply{{Sent: tick.Moment{Instance: 85, Now: 86}, ID: 26, Event: &Gift{27}, Error: "no", TimedOut: true}, {ID: 28, Error: "no"}},
		Acts: []tick.Act{
			{Seat: 9, Kind: tick.Command, Type: 1, Number: 10, Session: 29, Value: &Gift{11}, For: 30, Seen: 31},
			{Seat: 9, Kind: tick.Input, Value: &Lean{12}}, {Seat: 9, Kind: tick.Release},
		},
		Posts: []tick.Delivery{{ID: "p", Seat: 13, Event: &Gift{14}, Envelope: tick.Envelope{
			Sent: tick.Moment{Instance: 81, Now: 82},
			From: tick.WorldID{Kind: "hall", Key: "3"}, Sender: "cat", Addressee: tick.Address{Player: "bob", World: address}, Reason: "nobody",
		}}},
		Sectors: []tick.SectorContents{{Sector: tick.Sector{X: -15, Y: 16}, Generated: true, Entities: entities}},
	}
}

// wantFilled looks into the first item of each list.
func wantFilled(t *testing.T, path string, v reflect.Value) {
	switch {
	case v.IsZero():
		t.Errorf("%s is not set: record it, and set it in fullInbox", path)
	case v.Kind() == reflect.Pointer:
		wantFilled(t, path, v.Elem())
	case v.Kind() == reflect.Slice:
		wantFilled(t, path, v.Index(0))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			wantFilled(t, path+"."+field.Name, value)
		}
	}
}

func TestEveryFieldOfAnInboxIsRecorded(t *testing.T) {
	wantFilled(t, "tick.In", reflect.ValueOf(fullInbox()))

	compiled := compile(t, withTypes(bank(), giftCommand))
	codec := codec.NewCodec(&compiled.Catalogue, gameHeader(compiled).Shapes)
	var packed inbox
	must(t, decoder.Unmarshal(split(t, appendRecord(firstLine(), inboxRecord, packInbox(codec, new(fullInbox()))))[0].body, &packed))
	got, err := packed.unpack(codec, &compiled.Manifest)
	must(t, err)
	packAccounts(new(fullInbox())).unpack(&got)
	want := fullInbox()
	want.Joins[0].Character.Account = "" // A world reads the join's.
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
