package wire_test

import (
	"encoding/hex"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
)

// goldenMessages returns what each side sent in the golden exchange.
func goldenMessages(t testing.TB) (server, client [][]byte) {
	for _, step := range readGolden(t).Steps {
		message, err := hex.DecodeString(step.Server + step.Client)
		switch {
		case err != nil:
			t.Fatal(err)
		case step.Server != "":
			server = append(server, message)
		default:
			client = append(client, message)
		}
	}
	return server, client
}

func FuzzReadRequest(f *testing.F) {
	_, client := goldenMessages(f)
	for _, message := range append(client, []byte{byte(wire.Ack), 5, 0}, []byte{byte(wire.Leave), 5}) {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		request, err := wire.ReadRequest(message)
		if err != nil {
			return
		}
		again, err := wire.ReadRequest(request.Append(nil))
		if err != nil || !reflect.DeepEqual(again, request) || max(request.Ack, request.Epoch, request.Number, request.Type) > schema.MaxNumber {
			t.Fatalf("%+v was taken, and came back as %+v, %v", request, again, err)
		}
	})
}

// FuzzReceive puts a message, an update or JSON, in place of one of the golden server's, and plays on.
func FuzzReceive(f *testing.F) {
	server, _ := goldenMessages(f)
	compiled := goldenRules(f)
	for i, message := range server {
		f.Add(uint8(i), message)
	}
	f.Fuzz(func(t *testing.T, place uint8, message []byte) {
		r, at := newReplica(compiled), int(place)%len(server)
		for _, next := range slices.Concat(server[:at], [][]byte{message}, server[at+1:min(at+4, len(server))]) {
			if _, err := r.Receive(next); err != nil {
				return
			}
		}
		view := r.View()
		for _, id := range replica.Entities[uint64](view) {
			if !view.Has(id) {
				t.Fatalf("entity %d is listed, but cannot be found", id)
			}
			for _, entry := range compiled.Manifest.Components {
				view.Read(id, entry.Type.Go, reflect.New(entry.Type.Go).UnsafePointer())
			}
		}
	})
}

func TestUpdateThatIsCutShortChangesNothing(t *testing.T) {
	server, _ := goldenMessages(t)
	r := newReplica(goldenRules(t))
	for _, message := range server {
		if _, err := r.Receive(message); err != nil {
			t.Fatal(err)
		}
		if len(message) > 100 && wire.IsUpdate(message) {
			before := r.View()
			if _, err := r.Receive(message[:len(message)-1]); err == nil || !reflect.DeepEqual(r.View(), before) {
				t.Fatalf("tick %d: the error is %v, and the view is at tick %d", before.Tick(), err, r.View().Tick())
			}
		}
	}
}
