package export

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// recordDecoder reads back whatever a sorter was given. Its options are constant and valid.
var recordDecoder, _ = cbor.DecOptions{
	UTF8:             cbor.UTF8DecodeInvalid,
	MaxArrayElements: math.MaxInt32,
}.DecMode()

// cursor reads a sorter's records in order of key. A sorter may have several cursors at once.
type cursor[T any] struct {
	// The key and the record are those of the current position, as long as valid is set.
	valid  bool
	key    string
	record T
	// err is set if the cursor stopped before the end.
	err error

	ctx   context.Context
	runs  runHeap
	value []byte
}

// open returns a cursor at the first record.
func (s *sorter[T]) open(ctx context.Context) *cursor[T] {
	c := &cursor[T]{ctx: ctx}
	for _, r := range s.runs {
		c.addRun(io.NewSectionReader(s.file, r.start, r.size))
	}
	var batch bytes.Buffer
	_, _ = s.writeBatch(&batch) // A write to memory cannot fail.
	c.addRun(&batch)
	heap.Init(&c.runs)
	c.next()
	return c
}

// each visits the records in order of key, until visit fails.
func (s *sorter[T]) each(ctx context.Context, visit func(key string, record T) error) error {
	c := s.open(ctx)
	for ; c.valid; c.next() {
		if err := visit(c.key, c.record); err != nil {
			return err
		}
	}
	return c.err
}

func (c *cursor[T]) addRun(from io.Reader) {
	r := &runReader{from: bufio.NewReaderSize(from, runBufferSize), number: len(c.runs)}
	if c.readKey(r) {
		c.runs = append(c.runs, r)
	}
}

// readKey reads a run's next key, and reports whether there was one.
func (c *cursor[T]) readKey(r *runReader) bool {
	err := r.read(&r.key)
	if err != nil && !errors.Is(err, io.EOF) {
		c.err = scratchError(err)
	}
	return err == nil
}

// next moves to the next record.
func (c *cursor[T]) next() {
	c.valid = false
	c.err = cmp.Or(c.err, c.ctx.Err())
	if c.err != nil || len(c.runs) == 0 {
		return
	}
	first := c.runs[0]
	c.key = string(first.key)
	c.record = *new(T)
	err := first.read(&c.value)
	if err == nil {
		err = recordDecoder.Unmarshal(c.value, &c.record)
	}
	if err != nil {
		c.err = scratchError(err)
		return
	}
	c.valid = true
	if c.readKey(first) {
		heap.Fix(&c.runs, 0)
	} else {
		heap.Pop(&c.runs)
	}
}

// runReader has read a key of its run, but not yet that key's value.
type runReader struct {
	from   *bufio.Reader
	number int // An earlier run has a lower number.
	key    []byte
}

// read reads a length, and that many bytes.
func (r *runReader) read(into *[]byte) error {
	length, err := binary.ReadUvarint(r.from)
	if err != nil {
		return err
	}
	*into = slices.Grow((*into)[:0], int(length))[:length]
	_, err = io.ReadFull(r.from, *into)
	return err
}

// runHeap implements heap.Interface. The run with the next record is at its top.
type runHeap []*runReader

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*runReader)) }

func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), cmp.Compare(h[i].number, h[j].number)) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
