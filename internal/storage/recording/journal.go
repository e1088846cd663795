package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
)

// A journal is a recording that starts at a checkpoint, cut into the entries that a store keeps. Its
// values have the store's numbers for their shapes. An entry's first byte says what it is:
//
//	batchRecord   the entry is one whole batch record
//	pieceEntry    a piece of a header record follows, after its index and the number of pieces as uvarints
//	attemptEntry  a server has begun to replay the journal; a uvarint counts the world's suspects then
//	survivedEntry  it has come to the end of that
//
// A header is encoded and written while later ticks go on, so its pieces lie among the batches that
// follow it. Until a newer header is whole, the older one counts.
const (
	pieceEntry    = 'P'
	attemptEntry  = 'N'
	survivedEntry = 'D'

	// maxPiece is the most bytes of a header in one entry. A large world's header therefore holds up no
	// other world's batch for long.
	maxPiece = 1 << 20
)

// Origin ties a journal's checkpoint to the world's saves, and to the build that made it.
type Origin struct {
	_     struct{} `cbor:",toarray"`
	Types uint64   // This is the build's TypesHash.
	Tick  uint64   // This is the tick after which the checkpoint was taken.
	// Serial is the store's serial for the world before the run's first save.
	Serial int64
	// Save is the number of the last save that had been handed out, and SaveHeader is its encoded header.
	Save       uint64
	SaveHeader []byte
}

// TypesHash is the same for two builds only if they save, migrate and hash the same types in the same way.
func TypesHash(compiled *rules.Game) uint64 {
	text := fmt.Appendf(nil, "%q%q", codec.Shapes(&compiled.Catalogue), world.HashNames(compiled))
	for _, t := range compiled.Columns {
		text = fmt.Append(text, t.Has(rules.Transient))
	}
	return xxh3.Hash(text)
}

// HeaderEntries encodes the start of a journal.
func HeaderEntries(
	compiled *rules.Game, coder *codec.Codec, config world.Config, origin Origin,
) (entries [][]byte) {
	h := header{Game: compiled.Name, Build: thisBuild(), Map: config.Kind.MapHash, Origin: &origin}
	h.setConfig(coder, config)
	pieces := slices.Collect(slices.Chunk(appendRecord(nil, headerRecord, &h), maxPiece))
	for i, piece := range pieces {
		entry := binary.AppendUvarint([]byte{pieceEntry}, uint64(i))
		entry = binary.AppendUvarint(entry, uint64(len(pieces)))
		entries = append(entries, append(entry, piece...))
	}
	return entries
}

// AttemptEntry returns the entry that notes an attempt to replay a journal. The store blames so many of the
// world's calls for having ended a server.
func AttemptEntry(suspects int) []byte {
	return binary.AppendUvarint([]byte{attemptEntry}, uint64(suspects))
}

// SurvivedEntry returns the entry that notes the end of such an attempt.
func SurvivedEntry() []byte { return []byte{survivedEntry} }

// Journal is a world's journal, as it has been read from a store.
type Journal struct {
	Origin
	Attempts int // This is how many replays of it in a row have not ended.
	Suspects int // This is what the last attempt noted.

	header  header
	batches [][]byte // These are records. Some may be of ticks before the checkpoint.
}

// ReadJournal finds the latest whole header among a journal's entries. It returns nil if there is none.
func ReadJournal(entries [][]byte) (*Journal, error) {
	j := &Journal{}
	var whole, pieces [][]byte
	for _, entry := range entries {
		switch {
		case len(entry) == 0:
		case entry[0] == batchRecord:
			j.batches = append(j.batches, entry)
		case entry[0] == attemptEntry:
			j.Attempts++
			suspects, _ := binary.Uvarint(entry[1:])
			j.Suspects = int(suspects)
		case entry[0] == survivedEntry:
			j.Attempts = 0
		case entry[0] == pieceEntry:
			r := tickReader{data: entry[1:]}
			index, count := r.uvarint(), r.uvarint()
			if index != uint64(len(pieces)) {
				pieces = nil
			}
			if index == uint64(len(pieces)) {
				pieces = append(pieces, r.data)
			}
			if uint64(len(pieces)) == count {
				whole, pieces = pieces, nil
			}
		}
	}
	if whole == nil {
		return nil, nil
	}
	if err := decodeRecord(bytes.Join(whole, nil), &j.header); err != nil {
		return nil, err
	}
	if j.header.Origin == nil || j.header.Checkpoint == nil {
		return nil, errors.New("it is damaged: its header is not that of a journal")
	}
	j.Origin = *j.header.Origin
	return j, nil
}

func decodeRecord(record []byte, into any) error {
	s := scanner{from: bufio.NewReaderSize(bytes.NewReader(record), 0), maxRecord: int64(len(record))}
	_, body, err := s.scan()
	if err != nil {
		return err
	}
	return s.decode(body, into)
}

// OfThisBuild reports whether this very program wrote the journal.
func (j *Journal) OfThisBuild() bool { return j.header.Build == thisBuild() }

// Config returns what the journal's world is to be made from.
func (j *Journal) Config(compiled *rules.Game, coder *codec.Codec) (world.Config, error) {
	if j.Types != TypesHash(compiled) {
		return world.Config{}, errors.New("the game's types have changed")
	}
	config, err := j.header.config(compiled, coder)
	if err != nil {
		return config, err
	}
	err = j.header.addCheckpoint(&config, coder)
	return config, err
}

// records yields the batches that follow the checkpoint, with their records. It ends at a gap, or at
// a record that is damaged.
func (j *Journal) records(yield func(*batch, []byte) bool) {
	begun := false
	for _, record := range j.batches {
		var b batch
		if decodeRecord(record, &b) != nil {
			return
		}
		begun = begun || b.After == j.Tick
		if begun && !yield(&b, record) {
			return
		}
	}
}

// Batches yields the batches that follow the checkpoint, up to a tear.
func (j *Journal) Batches(compiled *rules.Game, coder *codec.Codec) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		next := j.Tick
		for packed := range j.records {
			if packed.After != next {
				return
			}
			b, err := packed.unpack(coder, &compiled.Manifest)
			if !yield(b, err) || err != nil {
				return
			}
			next += uint64(len(b.Inboxes))
		}
	}
}

// Recording returns the journal as a file that NewReplay can read. The shapes are the store's.
func (j *Journal) Recording(shapes map[int64]string) []byte {
	h := j.header
	h.Shapes = shapes
	file := appendRecord(firstLine(), headerRecord, &h)
	for _, record := range j.records {
		file = append(file, record...)
	}
	return appendRecord(file, endRecord, endMark{})
}

// journalPlayer is the part of a Replay that only a journal needs.
type journalPlayer struct {
	checked bool  // This build's hashes can be compared with the journal's.
	batch   Batch // Its Inboxes are those that have yet to be played.
}

// stepJournal is Replay.Step for a journal. Only the last tick of each batch can be checked.
func (r *Replay) stepJournal() error {
	b := &r.journal.batch
	if len(b.Inboxes) == 0 {
		if err := r.readBatch(); err != nil {
			return err
		}
	}
	var in tick.In
	in, b.Inboxes = b.Inboxes[0], b.Inboxes[1:]
	if _, err := r.runUnchecked(in); err != nil {
		return err
	}
	if len(b.Inboxes) == 0 && r.journal.checked && r.World.Hash() != b.Hash {
		return fmt.Errorf("one of the ticks from %d to %d %w", b.After+1, r.Tick, ErrDiffers)
	}
	return nil
}

func (r *Replay) readBatch() (err error) {
	var packed batch
	if err := r.read(batchRecord, &packed); err != nil {
		return err
	}
	if r.finished || packed.After != r.Tick {
		r.finished = true
		return io.EOF
	}
	r.journal.batch, err = packed.unpack(r.codec, &r.rules.Manifest)
	if err != nil {
		return fmt.Errorf("the ticks after %d: %w", r.Tick, err)
	}
	return nil
}
