package wire_test

import (
	"encoding/hex"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/net/replica"
)

// FuzzReceiveLossy is FuzzReceive for the golden exchange that has datagrams.
func FuzzReceiveLossy(f *testing.F) {
	steps := slices.DeleteFunc(readGolden(f).Lossy, func(s goldenStep) bool { return s.Server+s.Datagram == "" })
	messages, compiled := make([][]byte, len(steps)), goldenRules(f)
	for i, step := range steps {
		message, err := hex.DecodeString(step.Server + step.Datagram)
		if err != nil {
			f.Fatal(err)
		}
		messages[i] = message
		f.Add(uint8(i), messages[i])
	}
	f.Fuzz(func(t *testing.T, place uint8, message []byte) {
		r, at := newReplica(compiled), int(place)%len(steps)
		r.UseDatagrams(true)
		for i, next := range slices.Concat(messages[:at], [][]byte{message}, messages[at+1:min(at+6, len(steps))]) {
			if steps[i].Datagram != "" {
				r.ReceiveDatagram(next)
			} else if _, err := r.Receive(next); err != nil {
				return
			}
			r.Datagram()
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
