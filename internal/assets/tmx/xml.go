package tmx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// element is an XML element that has not been closed yet.
type element struct {
	*node
	content []byte
}

func (e *element) holdsCells() bool { return e.name == "data" || e.name == "chunk" }

func (f *file) parseXML() *node {
	input := bytes.NewReader(f.source)
	decoder := xml.NewDecoder(input) // The decoder does not read ahead of an io.ByteReader.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	offset := func() int { return len(f.source) - input.Len() }

	open := []element{{node: &node{}}}
	for f.err == nil {
		token, err := decoder.Token()
		if err != nil {
			f.failXML(offset(), err)
			break
		}
		top := &open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			end := offset()
			e := element{node: f.startElement(t, bytes.LastIndexByte(f.source[:end], '<'), len(open))}
			if e.holdsCells() && f.source[end-2] != '/' {
				input.Reset(e.scanCells(f.source[end:]))
			}
			open = append(open, e)
		case xml.CharData:
			top.content = append(top.content, t...)
		case xml.EndElement:
			top.text = string(top.content)
			open = open[:len(open)-1]
			if len(open) == 1 {
				return top.node
			}
			open[len(open)-1].adopt(top.node)
		}
	}
	return &node{}
}

func (f *file) startElement(t xml.StartElement, at, depth int) *node {
	n := &node{name: t.Name.Local, at: at}
	f.countNode(at, depth)
	for _, a := range t.Attr {
		if f.countNode(at, depth) {
			n.kids = append(n.kids, &node{
				name: a.Name.Local,
				text: a.Value,
				at:   at,
				kind: plainText,
			})
		}
	}
	return n
}

func (e *element) adopt(kid *node) {
	if kid.name == "tile" && e.holdsCells() {
		e.addCell([]byte(kid.str("gid")))
	} else {
		e.kids = append(e.kids, kid)
	}
}

func (e *element) addCell(gid []byte) {
	if len(gid) == 0 {
		e.content = append(e.content, '0')
	}
	e.kind = cellList
	e.content = append(append(e.content, gid...), ',')
}

// scanCells is a fast path that reads plain text and <tile> elements as Tiled writes them, and
// returns the rest of the input. Nearly all of a large map is these. The XML decoder would give the
// same result, but is many times slower.
func (e *element) scanCells(input []byte) []byte {
	for {
		end := bytes.IndexByte(input, '<')
		if end < 0 || bytes.IndexByte(input[:end], '&') >= 0 {
			return input
		}
		if text := input[:end]; len(bytes.TrimSpace(text)) > 0 {
			e.content = append(e.content, text...)
		}
		input = input[end:]

		rest, ok := bytes.CutPrefix(input, []byte("<tile"))
		var gid []byte
		if digits, hasGID := bytes.CutPrefix(rest, []byte(` gid="`)); ok && hasGID {
			n := 0
			for n < len(digits) && digits[n]-'0' < 10 {
				n++
			}
			gid = digits[:n]
			rest, ok = bytes.CutPrefix(digits[n:], []byte(`"`))
		}
		rest, closed := bytes.CutPrefix(bytes.TrimPrefix(rest, []byte(" ")), []byte("/>"))
		if !ok || !closed {
			return input
		}
		e.addCell(gid)
		input = rest
	}
}

func (f *file) failXML(at int, err error) {
	cause := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		cause = syntax.Msg // The error's own line number leaves out what scanCells read.
	}
	if strings.Contains(cause, "EOF") {
		f.failAt(at, "the file is cut short")
	}
	f.failAt(at, "bad XML: %s", cause)
}
