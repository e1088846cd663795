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
//	sort      1 byte
//	length    4 bytes, of the body
//	checksum  4 bytes, of the five before, so that a damaged length is not taken for a cut
//	body      CBOR
//	checksum  4 bytes, of the body
//
// Numbers are little-endian, and checksums are CRC-32C.
const (
	magic    = "orrery-recording "
	version  = 2 // Version 1 lacked failure records and posts' envelopes, and is read alike.
	headSize = 9
	sumSize  = 4
)

// The sorts of record: a header, an inbox and hashes for each tick, and an end. Before the hashes of a tick in which game
// code failed comes the number of those failures. After an inbox that names linked accounts come those.
const (
	headerRecord   = 'H'
	inboxRecord    = 'I'
	accountsRecord = 'A'
	failuresRecord = 'F'
	hashesRecord   = 'S'
	endRecord      = 'E'
)

// end is the body of the last record. Both are empty if the world closed in good order.
type end struct {
	_       struct{} `cbor:",toarray"`
	Failure string   // how the world failed
	Stopped string   // why the recording stopped while the world went on
}

var (
	errCut = errors.New("it is cut short")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// A Go string may hold any bytes, and a replay must get the same ones.
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 22}.DecMode()
)

func firstLine() []byte { return fmt.Appendf(nil, "%s%d\n", magic, version) }

func appendRecord(dst []byte, sort byte, body any) []byte {
	data, _ := cbor.Marshal(body) // numbers, strings and lists cannot fail
	return appendBody(dst, sort, data)
}

func appendBody(dst []byte, sort byte, data []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, sort), uint32(len(data)))
	dst = appendSum(dst, dst[len(dst)-headSize+sumSize:])
	return appendSum(append(dst, data...), data)
}

func appendSum(dst, of []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(of, castagnoli))
}

func sumHolds(sealed []byte) bool {
	at := len(sealed) - sumSize
	return crc32.Checksum(sealed[:at], castagnoli) == binary.LittleEndian.Uint32(sealed[at:])
}

// scanner reads a file one record at a time.
type scanner struct {
	from        *bufio.Reader
	start, next int64 // the offsets of the last record read and of the one after
	buffer      bytes.Buffer
}

func newScanner(from io.Reader) (*scanner, error) {
	s := &scanner{from: bufio.NewReaderSize(from, 64<<10)}
	line, err := s.from.ReadSlice('\n')
	digits, ours := strings.CutPrefix(string(line), magic)
	format, _ := strconv.Atoi(strings.TrimSuffix(digits, "\n"))
	switch {
	case ours && err == nil && format >= 1 && format <= version:
		s.next = int64(len(line))
		return s, nil
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return nil, err
	case err != nil && (strings.HasPrefix(magic, string(line)) || ours && format >= 1 && format <= version):
		return nil, errCut
	case ours && format > version:
		return nil, fmt.Errorf("it is in format %d, and this build reads up to %d; use a newer build", format, version)
	}
	return nil, errors.New("it is not a recording; serve --record DIR makes them")
}

// scan returns the next record, whose body is good until the next call, or errCut if no whole one is left.
func (s *scanner) scan() (sort byte, body []byte, err error) {
	s.start = s.next
	head, err := s.sealed(headSize - sumSize)
	if err != nil {
		return 0, nil, err
	}
	sort, size := head[0], int64(binary.LittleEndian.Uint32(head[1:]))
	if size > maxFileBytes {
		return 0, nil, s.damaged("is longer than a whole recording may be")
	}
	body, err = s.sealed(size)
	return sort, body, err
}

// sealed reads bytes and their checksum. The buffer grows only as they come, so a false length costs nothing.
func (s *scanner) sealed(size int64) ([]byte, error) {
	s.buffer.Reset()
	n, err := io.CopyN(&s.buffer, s.from, size+sumSize)
	s.next += n
	switch data := s.buffer.Bytes(); {
	case errors.Is(err, io.EOF):
		return nil, errCut
	case err != nil:
		return nil, err
	case sumHolds(data):
		return data[:size], nil
	case data[len(data)-1] == 0 && s.onlyZerosLeft():
		return nil, errCut
	}
	return nil, s.damaged("has the wrong checksum")
}

// onlyZerosLeft recognises a file that had been made longer, but not yet filled, when the power failed.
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
