// Package recording writes down all that goes into a run of a world, and runs it again from that.
// docs/reference/recordings.md describes the file.
package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// A file is the line "orrery-recording 2", and then records:
//
//	type      1 byte
//	length    4 bytes, of the body
//	checksum  4 bytes, of the five before, so that a damaged length does not look like truncation
//	body      CBOR
//	checksum  4 bytes, of the body
//
// Numbers are little-endian, and checksums are CRC-32C.
const (
	magic          = "orrery-recording "
	version        = 2 // Version 1 lacks failure records and the envelopes of posts. The same code reads it.
	recordHeadSize = 9
	checksumSize   = 4
)

// These are the types of record, in the order in which they come. A file has one header and one end
// mark. Between them, each tick has an inbox and its hashes. A tick has an accounts record only if
// its inbox names linked accounts, and a count of failures only if game code failed in it. A journal
// has batch records in place of all those.
const (
	headerRecord   = 'H'
	inboxRecord    = 'I'
	accountsRecord = 'A'
	failuresRecord = 'F'
	hashesRecord   = 'S'
	batchRecord    = 'B'
	endRecord      = 'E'
)

// endMark is the body of the last record. Both fields are empty if the world closed normally.
type endMark struct {
	_       struct{} `cbor:",toarray"`
	Failure string   // This says how the world failed.
	Stopped string   // This says why the recording stopped while the world went on.
}

var (
	errTruncated = errors.New("it is cut short")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// A Go string may hold any bytes, and a replay must get the same ones.
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 22}.DecMode()
)

func firstLine() []byte { return fmt.Appendf(nil, "%s%d\n", magic, version) }

func appendRecord(dst []byte, recordType byte, body any) []byte {
	data, _ := cbor.Marshal(body) // Marshal cannot fail on numbers, strings and lists.
	return appendBody(dst, recordType, data)
}

func appendBody(dst []byte, recordType byte, data []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, recordType), uint32(len(data)))
	dst = appendChecksum(dst, dst[len(dst)-recordHeadSize+checksumSize:])
	return appendChecksum(append(dst, data...), data)
}

func appendChecksum(dst, of []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(of, castagnoli))
}

// checksumMatches reports whether data ends with the checksum of the bytes before it.
func checksumMatches(data []byte) bool {
	at := len(data) - checksumSize
	return crc32.Checksum(data[:at], castagnoli) == binary.LittleEndian.Uint32(data[at:])
}

// scanner reads a file one record at a time.
type scanner struct {
	from        *bufio.Reader
	start, next int64 // These are the offsets of the last record read, and of the one after it.
	buffer      bytes.Buffer
	maxRecord   int64 // This lets a record be longer than a file may be.
}

func newScanner(from io.Reader) (*scanner, error) {
	s := &scanner{from: bufio.NewReaderSize(from, 64<<10)}
	line, err := s.from.ReadSlice('\n')
	digits, ours := strings.CutPrefix(string(line), magic)
	format, _ := strconv.Atoi(strings.TrimSuffix(digits, "\n"))
	readable := ours && format >= 1 && format <= version
	switch {
	case err == nil && readable:
		s.next = int64(len(line))
		return s, nil
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return nil, err
	case err != nil && (strings.HasPrefix(magic, string(line)) || readable):
		return nil, errTruncated
	case ours && format > version:
		return nil, fmt.Errorf("it is in format %d, and this build reads up to %d; use a newer build", format, version)
	}
	return nil, errors.New("it is not a recording; serve --record DIR makes them")
}

// scan returns the next record, or errTruncated if no whole one is left. The body is valid until
// the next call.
func (s *scanner) scan() (recordType byte, body []byte, err error) {
	s.start = s.next
	head, err := s.readChecked(recordHeadSize - checksumSize)
	if err != nil {
		return 0, nil, err
	}
	recordType = head[0]
	size := int64(binary.LittleEndian.Uint32(head[1:]))
	if size > max(maxFileBytes, s.maxRecord) {
		return 0, nil, s.damaged("is longer than a whole recording may be")
	}
	body, err = s.readChecked(size)
	return recordType, body, err
}

// readChecked reads size bytes and verifies the checksum after them. The buffer grows only as bytes
// arrive, so a false length cannot cause a large allocation.
func (s *scanner) readChecked(size int64) ([]byte, error) {
	s.buffer.Reset()
	n, err := io.CopyN(&s.buffer, s.from, size+checksumSize)
	s.next += n
	data := s.buffer.Bytes()
	switch {
	case errors.Is(err, io.EOF):
		return nil, errTruncated
	case err != nil:
		return nil, err
	case checksumMatches(data):
		return data[:size], nil
	case data[len(data)-1] == 0 && s.onlyZerosLeft():
		return nil, errTruncated
	}
	return nil, s.damaged("has the wrong checksum")
}

// onlyZerosLeft recognises a file that had been made longer, but not yet filled, when the power
// failed.
func (s *scanner) onlyZerosLeft() bool {
	for {
		if b, err := s.from.ReadByte(); b != 0 || err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func (s *scanner) decode(body []byte, into any) error {
	if decoder.Unmarshal(body, into) != nil {
		return s.damaged("cannot be decoded")
	}
	return nil
}

func (s *scanner) damaged(how string) error {
	return fmt.Errorf("it is damaged: the record at byte %d %s", s.start, how)
}
