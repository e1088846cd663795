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
//	sort     1 byte
//	body
//	checksum 4 bytes, little-endian: CRC-32C of all before it
//
// The version is that in which its sort was last changed.
const version, laterVersion = 1, 2

// The sorts of blob.
const (
	rowBlob       = 'R'
	characterBlob = 'C'
	valueBlob     = 'V'
	headerBlob    = 'H'
	retainedBlob  = 'K'
	postBlob      = 'P'
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func versionOf(sort byte) byte {
	if sort == postBlob || sort == retainedBlob {
		return laterVersion
	}
	return version
}

func begin(sort byte, room int) []byte { return append(make([]byte, 0, room+6), versionOf(sort), sort) }

func seal(blob []byte) []byte {
	return binary.LittleEndian.AppendUint32(blob, crc32.Checksum(blob, castagnoli))
}

func appendFlag(dst []byte, flag bool) []byte {
	if flag {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// reader reads a blob's body. After its first error it has nothing left, and gives zeros.
type reader struct {
	rest []byte
	err  error
}

func open(blob []byte, sort byte) reader {
	var r reader
	switch end := len(blob) - 4; {
	case end < 2:
		r.damaged("it is cut short")
	case crc32.Checksum(blob[:end], castagnoli) != binary.LittleEndian.Uint32(blob[end:]):
		r.damaged("its checksum is wrong")
	case blob[0] > versionOf(sort):
		r.fail(fmt.Errorf("the saved data is in format %d, and this build reads up to %d; use a newer build", blob[0], versionOf(sort)))
	case blob[0] != versionOf(sort) || blob[1] != sort:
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

// close returns the first error.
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

func (r *reader) word() uint64 {
	if len(r.rest) < 8 {
		r.damaged("it is cut short")
		return 0
	}
	n := binary.LittleEndian.Uint64(r.rest)
	r.rest = r.rest[8:]
	return n
}

// count reads a count of things that each take least bytes or more, so a false one cannot ask for much memory.
func (r *reader) count(least int) int {
	n := r.uvarint()
	if n > uint64(len(r.rest)/least) {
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
	data, r.rest = r.rest[:size], r.rest[size:]
	return data
}
