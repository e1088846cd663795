package export

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

const (
	// batchSize is about the most bytes that a sorter holds before it writes them to its file.
	batchSize = 1 << 20
	// runBufferSize is the size of the buffer through which each run is read.
	runBufferSize = 4 << 10
)

// sorter sorts more records than fit in memory, by an external merge sort. It writes each full
// batch to a temporary file as a sorted run, and a cursor merges the runs. Records with equal keys
// stay in the order in which they were added.
type sorter[T any] struct {
	folder string
	budget *budget

	data  bytes.Buffer // This holds the keys and values of the batch.
	batch []batchEntry

	file    *os.File // The file is nil until the first batch is full.
	runs    []run
	lastKey []byte // This is the last key in the file.
}

// batchEntry gives the positions of a record's parts in the data of its batch.
type batchEntry struct{ key, value, end int }

// run is a part of the file that is in order. Each record is the length of its key, the key, the
// length of its value, and the value.
type run struct {
	start, size int64
	cost        int // This is the memory that a cursor needs for the run.
}

// configure says where the sorter puts its file, and what its memory counts towards.
func (s *sorter[T]) configure(folder string, b *budget) {
	s.folder = folder
	s.budget = b
}

// add adds a record. No cursor of this sorter may be in use.
func (s *sorter[T]) add(key string, record *T) error {
	entry := batchEntry{key: s.data.Len(), value: s.data.Len() + len(key)}
	s.data.WriteString(key)
	if err := cbor.MarshalToBuffer(record, &s.data); err != nil {
		return err
	}
	entry.end = s.data.Len()
	s.batch = append(s.batch, entry)
	if s.data.Len() < batchSize {
		return nil
	}
	return s.spill()
}

// numberKey returns a key that sorts as the numbers do.
func numberKey(numbers ...uint64) string {
	key := make([]byte, 0, 16)
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return string(key)
}

func (s *sorter[T]) keyOf(entry batchEntry) []byte { return s.data.Bytes()[entry.key:entry.value] }

// writeBatch sorts the batch, and writes it as a run. It returns the run's size.
func (s *sorter[T]) writeBatch(to io.Writer) (size int64, err error) {
	slices.SortFunc(s.batch, func(a, b batchEntry) int {
		return cmp.Or(bytes.Compare(s.keyOf(a), s.keyOf(b)), cmp.Compare(a.key, b.key))
	})
	out := bufio.NewWriterSize(to, 64<<10)
	for _, entry := range s.batch {
		for _, part := range [][]byte{s.keyOf(entry), s.data.Bytes()[entry.value:entry.end]} {
			length := binary.AppendUvarint(out.AvailableBuffer(), uint64(len(part)))
			// Flush reports any error of these writes.
			_, _ = out.Write(length)
			_, _ = out.Write(part)
			size += int64(len(length) + len(part))
		}
	}
	return size, out.Flush()
}

// spill moves the batch to the file. A batch that follows on from the last run extends it, so
// records that come in order need no merging.
func (s *sorter[T]) spill() error {
	if err := s.createFile(); err != nil {
		return scratchError(err)
	}
	size, err := s.writeBatch(s.file)
	if err != nil {
		return scratchError(err)
	}
	if len(s.runs) == 0 {
		s.runs = []run{{}}
	} else if bytes.Compare(s.keyOf(s.batch[0]), s.lastKey) < 0 {
		previous := s.runs[len(s.runs)-1]
		s.runs = append(s.runs, run{start: previous.start + previous.size})
	}
	last := &s.runs[len(s.runs)-1]
	last.size += size
	oldCost := last.cost
	for _, entry := range s.batch {
		last.cost = max(last.cost, runBufferSize+len(s.keyOf(entry)))
	}
	s.lastKey = bytes.Clone(s.keyOf(s.batch[len(s.batch)-1]))
	s.data.Reset()
	if s.data.Cap() > 4*batchSize { // One huge record has made it grow.
		s.data = bytes.Buffer{}
	}
	s.batch = s.batch[:0]
	return s.budget.hold(last.cost - oldCost)
}

func (s *sorter[T]) createFile() (err error) {
	if s.file != nil {
		return nil
	}
	s.file, err = os.CreateTemp(s.folder, "import.*.sorting")
	if err == nil {
		// A file with no name cannot be left behind by a crash. Windows refuses to remove an open
		// file, so close tries again.
		_ = os.Remove(s.file.Name())
	}
	return err
}

// close deletes the file.
func (s *sorter[T]) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

func scratchError(err error) error {
	return fmt.Errorf("the temporary file in which the import sorts its lines failed: %w", err)
}
