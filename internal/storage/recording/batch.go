package recording

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

// batch is the body of a batch record: the inboxes of consecutive ticks, and one hash. Nearly all of an
// inbox is its date and its acts, so Ticks has those in as few bytes as it can. For each tick it has:
//
//	varint   the date, less that of the batch's previous tick
//	uvarint  the number of acts, times 4, plus tick flags
//	uvarint  In.Saved and then In.Flush, if the flags say that they have changed within the batch
//
// and for each act:
//
//	uvarint  the seat, times 16, plus act flags, plus the kind
//	varint   For, less the tick's number, if the flags say so
//	uvarint  Seen, if the flags say so
//	uvarint  a command's number, and then its session
//	value    unless the act is a release
type batch struct {
	_ struct{} `cbor:",toarray"`
	BatchHead
	Ticks []byte
	Rests []rest // There is one for each tick whose flags say so.
}

// BatchHead says where a batch belongs, and what it leads to.
type BatchHead struct {
	After uint64 // This is the tick before the batch's first.
	// Needs is the number of the save that has the last join up to the batch's end.
	Needs uint64
	Hash  uint64 // This is the world's Hash after the batch's last tick.
}

// rest is all of an inbox that batch.Ticks lacks.
type rest struct {
	_        struct{} `cbor:",toarray"`
	Inbox    *inbox
	Accounts accounts
}

// These are the flags of a tick, and of an act.
const (
	tickHasRest, tickHasSaves, tickFlagBits         = 1, 2, 2
	actKindMask, actHasFor, actHasSeen, actFlagBits = 3, 4, 8, 4
)

var errBadBatch = errors.New("a batch of ticks is damaged")

// BatchWriter collects the inboxes of consecutive ticks. The zero value has none.
type BatchWriter struct {
	ticks        []byte
	rests        []tick.In
	restBytes    int // This is an estimate.
	date         int64
	saved, flush uint64
}

// Add takes the inbox of the tick with the given number. It encodes only the acts, which the caller
// may reuse. Whatever may be large is left to Entry.
func (b *BatchWriter) Add(coder *codec.Codec, number uint64, in *tick.In) {
	head := uint64(len(in.Acts)) << tickFlagBits
	if hasRest(in) {
		head |= tickHasRest
		kept := withOwnJoins(*in)
		kept.Acts = nil
		b.rests = append(b.rests, kept)
		b.restBytes += estimateRest(in)
	}
	if in.Saved != b.saved || in.Flush != b.flush {
		head |= tickHasSaves
	}
	b.ticks = binary.AppendVarint(b.ticks, in.Date-b.date)
	b.ticks = binary.AppendUvarint(b.ticks, head)
	if head&tickHasSaves != 0 {
		b.ticks = binary.AppendUvarint(b.ticks, in.Saved)
		b.ticks = binary.AppendUvarint(b.ticks, in.Flush)
	}
	b.date, b.saved, b.flush = in.Date, in.Saved, in.Flush
	for i := range in.Acts {
		b.ticks = appendAct(b.ticks, coder, number, &in.Acts[i])
	}
}

func hasRest(in *tick.In) bool {
	seats := len(in.Leaves) + len(in.Joins) + len(in.Connections) + len(in.TransferFailures)
	others := len(in.Orders) + len(in.Posts) + len(in.Requests) + len(in.Replies) + len(in.Sectors)
	return seats+others > 0 || in.Stop || in.Deserted
}

// estimateRest guesses the size of what hasRest looks for, by counting its entities and messages.
func estimateRest(in *tick.In) int {
	const bytesEach = 64
	count := 1 + len(in.Joins) + len(in.Posts) + len(in.Requests) + len(in.Replies)
	for _, join := range in.Joins {
		if join.Character != nil {
			count += len(join.Character.Entities)
		}
	}
	for _, sector := range in.Sectors {
		count += len(sector.Entities)
	}
	return count * bytesEach
}

func appendAct(dst []byte, coder *codec.Codec, number uint64, a *tick.Act) []byte {
	head := uint64(a.Seat)<<actFlagBits | uint64(a.Kind)
	if a.For != 0 {
		head |= actHasFor
	}
	if a.Seen != 0 {
		head |= actHasSeen
	}
	dst = binary.AppendUvarint(dst, head)
	if a.For != 0 {
		dst = binary.AppendVarint(dst, int64(a.For-number))
	}
	if a.Seen != 0 {
		dst = binary.AppendUvarint(dst, a.Seen)
	}
	if a.Kind == tick.Command {
		dst = binary.AppendUvarint(dst, a.Number)
		dst = binary.AppendUvarint(dst, a.Session)
	}
	if a.Kind == tick.Release {
		return dst
	}
	return coder.AppendBareValue(dst, familyOf(a.Kind), a.Value)
}

// Take returns what has been collected, and leaves the writer with nothing.
func (b *BatchWriter) Take() BatchWriter {
	taken := BatchWriter{ticks: slices.Clone(b.ticks), rests: b.rests, restBytes: b.restBytes}
	*b = BatchWriter{ticks: b.ticks[:0]}
	return taken
}

// Size returns about how many bytes the entry will have.
func (b *BatchWriter) Size() int { return len(b.ticks) + b.restBytes }

// Entry encodes the batch as an entry of a journal.
func (b *BatchWriter) Entry(coder *codec.Codec, head BatchHead) []byte {
	body := batch{BatchHead: head, Ticks: b.ticks}
	for i := range b.rests {
		body.Rests = append(body.Rests, rest{Inbox: packInbox(coder, &b.rests[i]), Accounts: packAccounts(&b.rests[i])})
	}
	return appendRecord(make([]byte, 0, len(b.ticks)+64), batchRecord, &body)
}

// Batch is a batch of ticks that has been read.
type Batch struct {
	BatchHead
	Inboxes []tick.In
}

// unpack converts values to the current types. It leaves out acts and events whose types are retired.
func (b *batch) unpack(coder *codec.Codec, manifest *schema.Manifest) (Batch, error) {
	unpacked := Batch{BatchHead: b.BatchHead}
	r := tickReader{data: b.Ticks, rests: b.Rests, codec: coder, manifest: manifest}
	var previous tick.In
	for len(r.data) > 0 {
		previous = r.inbox(b.After+uint64(len(unpacked.Inboxes))+1, &previous)
		unpacked.Inboxes = append(unpacked.Inboxes, previous)
	}
	if len(unpacked.Inboxes) == 0 || len(r.rests) > 0 {
		r.fail(errBadBatch)
	}
	return unpacked, r.err
}

// tickReader reads batch.Ticks. After its first error it has no bytes left, and every read returns zero.
type tickReader struct {
	data     []byte
	rests    []rest
	codec    *codec.Codec
	manifest *schema.Manifest
	err      error
}

func (r *tickReader) fail(err error) {
	if err != nil && r.err == nil {
		r.err = err
		r.data = nil
	}
}

func (r *tickReader) uvarint() uint64 {
	n, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.fail(errBadBatch)
		return 0
	}
	r.data = r.data[size:]
	return n
}

func (r *tickReader) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *tickReader) inbox(number uint64, previous *tick.In) (in tick.In) {
	date := previous.Date + r.varint()
	head := r.uvarint()
	if head&tickHasRest != 0 {
		in = r.rest()
	}
	in.Date, in.Saved, in.Flush = date, previous.Saved, previous.Flush
	if head&tickHasSaves != 0 {
		in.Saved = r.uvarint()
		in.Flush = r.uvarint()
	}
	for left := head >> tickFlagBits; left > 0 && r.err == nil; left-- {
		if a := r.act(number); a.Value != nil || a.Kind == tick.Release {
			in.Acts = append(in.Acts, a)
		}
	}
	return in
}

func (r *tickReader) rest() tick.In {
	if len(r.rests) == 0 || r.rests[0].Inbox == nil {
		r.fail(errBadBatch)
		return tick.In{}
	}
	in, err := r.rests[0].Inbox.unpack(r.codec, r.manifest)
	r.fail(err)
	r.rests[0].Accounts.unpack(&in)
	r.rests = r.rests[1:]
	return in
}

func (r *tickReader) act(number uint64) tick.Act {
	head := r.uvarint()
	a := tick.Act{Seat: tick.Seat(head >> actFlagBits), Kind: tick.ActKind(head & actKindMask)}
	if head&actHasFor != 0 {
		a.For = number + uint64(r.varint())
	}
	if head&actHasSeen != 0 {
		a.Seen = r.uvarint()
	}
	switch a.Kind {
	case tick.Release:
		return a
	case tick.Command:
		a.Number = r.uvarint()
		a.Session = r.uvarint()
	case tick.Input:
	default:
		r.fail(errBadBatch)
	}
	var err error
	a.Value, r.data, err = r.codec.ReadBareValue(r.data)
	if a.Value != nil {
		err = setType(&a, r.manifest)
	}
	r.fail(err)
	return a
}
