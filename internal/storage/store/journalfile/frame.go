package journalfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// The file is firstLine, and then a frame for each write:
//
//	length    4 bytes, of the body
//	checksum  4 bytes, of the length and the body
//	body      CBOR: a list of changes
//
// Numbers are little-endian, and the checksum is CRC-32C.
const (
	magic         = "orrery-journal "
	firstLine     = magic + "1\n"
	frameHeadSize = 8
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 24}.DecMode()
)

// change is a store.JournalChange as it is written.
type change struct {
	_                 struct{} `cbor:",toarray"`
	Kind, Key         string
	DropBelow, Number int64
	Data              []byte
}

func encodeFrame(changes []store.JournalChange) []byte {
	packed := make([]change, len(changes))
	size := frameHeadSize
	for i, c := range changes {
		packed[i] = change{Kind: c.World.Kind, Key: c.World.Key, DropBelow: c.DropBelow, Number: c.Number, Data: c.Data}
		size += len(c.Data) + len(c.World.Kind) + len(c.World.Key) + 32
	}
	buffer := bytes.NewBuffer(make([]byte, frameHeadSize, size))
	_ = cbor.MarshalToBuffer(packed, buffer) // It cannot fail on numbers, strings and lists.
	frame := buffer.Bytes()
	binary.LittleEndian.PutUint32(frame, uint32(len(frame)-frameHeadSize))
	binary.LittleEndian.PutUint32(frame[4:], checksumOf(frame))
	return frame
}

func checksumOf(frame []byte) uint32 {
	return crc32.Update(crc32.Checksum(frame[:4], castagnoli), castagnoli, frame[frameHeadSize:])
}

// decodeFile visits the changes of a file's frames, up to the first that is torn or damaged. It returns
// how many bytes were whole.
func decodeFile(data []byte, visit func(store.JournalChange)) (whole int, err error) {
	rest, ours := bytes.CutPrefix(data, []byte(firstLine))
	if !ours {
		if len(data) > len(firstLine) && bytes.HasPrefix(data, []byte(magic)) {
			return 0, errors.New("it is in a newer format; start the build that wrote it, and stop that cleanly")
		}
		return 0, nil
	}
	for len(rest) >= frameHeadSize {
		size := frameHeadSize + int64(binary.LittleEndian.Uint32(rest))
		if size > int64(len(rest)) || checksumOf(rest[:size]) != binary.LittleEndian.Uint32(rest[4:]) {
			break
		}
		var changes []change
		if decoder.Unmarshal(rest[frameHeadSize:size], &changes) != nil {
			break
		}
		for _, c := range changes {
			visit(store.JournalChange{
				World:        tick.WorldID{Kind: c.Kind, Key: c.Key},
				DropBelow:    c.DropBelow,
				JournalEntry: store.JournalEntry{Number: c.Number, Data: c.Data},
			})
		}
		rest = rest[size:]
	}
	return len(data) - len(rest), nil
}
