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

// eachLine visits the lines that are not blank, until visit fails. Each is given as UTF-8, without
// a byte order mark or surrounding space.
func eachLine(from io.Reader, visit func(number int, line []byte) error) error {
	lines := bufio.NewScanner(asUTF8(from))
	lines.Buffer(make([]byte, 64<<10), maxLine+len("\ufeff\r\n"))
	lines.Split(resumingScanLines())
	number := 1
	// A failed read leaves half a line. That is not visited, so that the read's error is reported.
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
	err := lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return atLine(number, errLongLine)
	case err != nil:
		return atLine(number, err)
	}
	return nil
}

// resumingScanLines is bufio.ScanLines, except that it does not search a long line from its start
// again after each read.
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

// asUTF8 converts a file that starts with a UTF-16 byte order mark, and passes on any other.
func asUTF8(from io.Reader) io.Reader {
	r := bufio.NewReader(from)
	mark, err := r.Peek(2)
	switch {
	case string(mark) == "\xff\xfe":
		return &utf16Reader{from: r, order: binary.LittleEndian}
	case string(mark) == "\xfe\xff":
		return &utf16Reader{from: r, order: binary.BigEndian}
	case err != nil && !errors.Is(err, io.EOF): // Peek has consumed the error, so pass it on.
		return &utf16Reader{err: err}
	}
	return r
}

// utf16Reader turns UTF-16 into UTF-8. It refuses a broken character, where the usual decoders put
// in U+FFFD.
type utf16Reader struct {
	from  *bufio.Reader
	order binary.ByteOrder
	ready bytes.Buffer
	// err is returned once ready is empty, so that the lines before the error are read first.
	err error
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

// unit reads one 16-bit code unit, and sets err.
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
	_, _ = r.from.Discard(2) // This cannot fail, since Peek has buffered the bytes.
	return c
}
