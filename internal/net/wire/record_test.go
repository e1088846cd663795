package wire

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// wordsCodec returns a codec whose one component has a list of strings and then nine flags.
func wordsCodec(t testing.TB) *Codec {
	const text = `{"components": [{"type": {"kind": "struct", "fields": [
		{"type": {"kind": "list", "elem": {"kind": "string"}}},
		{"type": {"kind": "array", "length": 9, "elem": {"kind": "bool"}}}
	]}}]}`
	var manifest schema.Manifest
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		t.Fatal(err)
	}
	return NewCodec(&manifest)
}

// wordsRecord returns a record of wordsCodec whose list has some bytes.
func wordsRecord(list string) tick.Parts {
	var p tick.PartsBuffer
	start := p.Begin(0)
	p.Bytes([]byte(list))
	for range 9 {
		p.Number(0)
	}
	p.End(start)
	return p.Parts()
}

var twentyWords = "\x14" + strings.Repeat("\x04word", 20)

func TestDamagedChangeToALargeValueIsRefused(t *testing.T) {
	// editList starts a change to the list, which is the first leaf of the first component.
	editList := func(b *Bits, kept, dropped uint64) {
		b.put(0b111, 3)
		b.small(0, 0)
		b.flag(true)
		b.small(kept, lengthOrder)
		b.small(dropped, lengthOrder)
	}
	for want, write := range map[string]func(*Bits){
		"edits bytes that a value lacks": func(b *Bits) { editList(b, 100, 2) },
		"cut short": func(b *Bits) {
			editList(b, 1, 0)
			b.small(1<<50, lengthOrder)
		},
		"does not fit its type": func(b *Bits) {
			editList(b, 0, 1)
			b.bytes("\x15")
		},
		"a field that an entity lacks": func(b *Bits) {
			b.put(0b111, 3)
			b.small(10, 0)
		},
	} {
		var b Bits
		write(&b)
		b.zeros(64)
		r := readerOf(&b)
		wordsCodec(t).readRecord(r, 1, 7, wordsRecord(twentyWords))
		if r.err == nil || !strings.Contains(r.err.Error(), want) {
			t.Errorf("the error is %v, want %q", r.err, want)
		}
	}
}

// FuzzRecordDelta checks that whatever is accepted is well formed, has grown by no more than was
// sent, and can itself be sent.
func FuzzRecordDelta(f *testing.F) {
	codec, old := wordsCodec(f), wordsRecord(twentyWords)
	delta := func(next tick.Parts) *bitReader {
		var b Bits
		codec.writeRecord(&b, 1, old, next)
		return readerOf(&b)
	}
	for _, list := range []string{"\x00", "\x13" + twentyWords[6:], "\x15\x01a" + twentyWords[1:]} {
		f.Add(delta(wordsRecord(list)).src)
	}
	f.Fuzz(func(t *testing.T, bytes []byte) {
		r := &bitReader{src: bytes}
		next := codec.readRecord(r, 1, 7, old).Parts
		if r.err != nil || next.Empty() {
			return
		}
		list, _ := next.At(0).Values.Bytes()
		if len(list) > len(twentyWords)+len(bytes) || list != "" && !codec.leaves[0][0].of.WellFormed(list) {
			t.Fatalf("%q was accepted", list)
		}
		if again := codec.readRecord(delta(next), 1, 7, old).Parts; again.At(0) != next.At(0) {
			t.Fatalf("%q came back as %q", next.At(0).Values, again.At(0).Values)
		}
	})
}
