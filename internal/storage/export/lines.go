package export

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

var errLongLine = fmt.Errorf("it is longer than the limit of %d MiB", maxLine>>20)

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// eachLine visits the lines that are not blank, as UTF-8 with no mark or space around them, until one fails.
func eachLine(from io.Reader, visit func(number int, line []byte) error) error {
	lines := bufio.NewScanner(asUTF8(from))
	lines.Buffer(make([]byte, 64<<10), maxLine+len("\ufeff\r\n"))
	lines.Split(resumingScanLines())
	number := 1
	// A failed read leaves half a line, which is not at fault itself.
	for ; lines.Scan() && lines.Err() == nil; number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) > maxLine {
			return atLine(number, errLongLine)
		}
		if len(line) > 0 {
			if err := visit(number, line); err != nil {
				return err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return atLine(number, errLongLine)
	case err != nil:
		return atLine(number, err)
	}
	return nil
}

// resumingScanLines does not search a long line from its start again after each read.
func resumingScanLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func asUTF8(from io.Reader) io.Reader {
	r := bufio.NewReader(from)
	switch mark, err := r.Peek(2); {
	case string(mark) == "\xff\xfe":
		return &utf16Reader{from: r, order: binary.LittleEndian}
	case string(mark) == "\xfe\xff":
		return &utf16Reader{from: r, order: binary.BigEndian}
	case err != nil && !errors.Is(err, io.EOF): // Peek has used up the error
		return &utf16Reader{err: err}
	}
	return r
}

// utf16Reader turns UTF-16 into UTF-8. It refuses a broken character, where the usual decoders put in U+FFFD.
type utf16Reader struct {
	from  *bufio.Reader
	order binary.ByteOrder
	ready bytes.Buffer
	err   error // for the call after the last of ready, so that the lines before it are read first
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	for r.err == nil && r.ready.Len() < min(len(p), 4096) {
		c := r.unit()
		if utf16.IsSurrogate(c) {
			c = utf16.DecodeRune(c, r.unit())
			if c == utf8.RuneError && (r.err == nil || errors.Is(r.err, io.EOF)) {
				r.err = errors.New("it has half of a UTF-16 surrogate pair")
			}
		}
		if r.err == nil {
			r.ready.WriteRune(c)
		}
	}
	if r.ready.Len() == 0 {
		return 0, r.err
	}
	return r.ready.Read(p)
}

func (r *utf16Reader) unit() rune {
	pair, err := r.from.Peek(2)
	r.err = err
	if len(pair) == 1 && errors.Is(err, io.EOF) {
		r.err = errors.New("the file is cut short in the middle of a UTF-16 character")
	}
	if r.err != nil {
		return 0
	}
	c := rune(r.order.Uint16(pair))
	_, _ = r.from.Discard(2) // they are in the buffer
	return c
}
