package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Every blob is:
//
//	version  1 byte
//	type     1 byte
//	body
//	checksum 4 bytes, little-endian: CRC-32C of all before it
//
// A blob has the version in which its type was added or last changed.
const version, secondVersion = 1, 2

// These are the types of blob.
const (
	rowBlob        = 'R'
	characterBlob  = 'C'
	valueBlob      = 'V'
	headerBlob     = 'H'
	retainedBlob   = 'K' // This is the header of a Retained world.
	postBlob       = 'P'
	checkpointBlob = 'X'
	headBlob       = 'S' // This is the head of a split character.
	pieceBlob      = 'D'
)

const checksumSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func versionOf(blobType byte) byte {
	switch blobType {
	case postBlob, retainedBlob, checkpointBlob, headBlob, pieceBlob:
		return secondVersion
	}
	return version
}

// beginBlob starts a blob, with capacity for a body of the expected size.
func beginBlob(blobType byte, bodySize int) []byte {
	const overhead = 2 + checksumSize
	return append(make([]byte, 0, bodySize+overhead), versionOf(blobType), blobType)
}

// sealBlob ends a blob with its checksum.
func sealBlob(blob []byte) []byte {
	return binary.LittleEndian.AppendUint32(blob, crc32.Checksum(blob, castagnoli))
}

func appendFlag(dst []byte, flag bool) []byte {
	if flag {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// reader reads a blob's body. After its first error it has no bytes left, and every read returns
// zero, so a caller only needs to check once at the end.
type reader struct {
	rest []byte
	err  error
	// marksAllowed is set while the components of a character's first entity are read.
	marksAllowed bool
}

// openBlob checks a blob's checksum, version and type, and returns a reader of its body.
func openBlob(blob []byte, blobType byte) reader {
	var r reader
	end := len(blob) - checksumSize
	switch {
	case end < 2:
		r.damaged("it is cut short")
	case crc32.Checksum(blob[:end], castagnoli) != binary.LittleEndian.Uint32(blob[end:]):
		r.damaged("its checksum is wrong")
	case blob[0] > versionOf(blobType):
		r.fail(fmt.Errorf("the saved data is in format %d, and this build reads up to %d; use a newer build",
			blob[0], versionOf(blobType)))
	case blob[0] != versionOf(blobType) || blob[1] != blobType:
		r.damaged("it is not what belongs in its place")
	default:
		r.rest = blob[2:end]
	}
	return r
}

func (r *reader) fail(err error) {
	r.rest = nil
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) damaged(how string) { r.fail(errors.New("the saved data is damaged: " + how)) }

// close returns the first error. It is also an error if any bytes are left.
func (r *reader) close() error {
	if len(r.rest) > 0 {
		r.damaged("it has stray bytes at its end")
	}
	return r.err
}

func (r *reader) uvarint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.damaged("it is cut short")
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *reader) flag() bool {
	n := r.uvarint()
	if n > 1 {
		r.damaged("a flag is neither true nor false")
	}
	return n == 1
}

func (r *reader) fixed64() uint64 {
	if len(r.rest) < 8 {
		r.damaged("it is cut short")
		return 0
	}
	n := binary.LittleEndian.Uint64(r.rest)
	r.rest = r.rest[8:]
	return n
}

// count reads the length of a list whose items take at least minSize bytes each. It refuses a
// length that the remaining bytes cannot hold, so damaged data cannot cause a large allocation.
func (r *reader) count(minSize int) int {
	n := r.uvarint()
	if n > uint64(len(r.rest)/minSize) {
		r.damaged("it is cut short")
		return 0
	}
	return int(n)
}

// value reads a shape's number and the bytes that it describes.
func (r *reader) value() (shape int64, data []byte) {
	shape = int64(r.uvarint())
	return shape, r.bytes()
}

// bytes reads a length, and that many bytes.
func (r *reader) bytes() (data []byte) {
	size := r.count(1)
	data = r.rest[:size]
	r.rest = r.rest[size:]
	return data
}
