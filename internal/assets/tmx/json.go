package tmx

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
)

func (f *file) parseJSON() *node {
	decoder := json.NewDecoder(bytes.NewReader(f.source))
	decoder.UseNumber()
	root, err := f.jsonValue(decoder, "", 1)
	if f.err == nil && (err != nil || len(bytes.TrimSpace(f.source[decoder.InputOffset():])) > 0) {
		f.failJSON(err)
	}
	return root
}

// jsonValue reads one value, and returns nil for null. key is the value's own key, or that of the
// array that it is in.
func (f *file) jsonValue(d *json.Decoder, key string, depth int) (*node, error) {
	n := &node{at: f.nextValue(d)}
	if !f.countNode(n.at, depth) {
		return nil, f.err
	}
	token, err := d.Token()
	switch t := token.(type) {
	case string:
		n.kind = plainText
		n.text = t
	case json.Number:
		n.kind = jsonNumber
		n.text = string(t)
	case bool:
		n.kind = jsonBool
		n.text = strconv.FormatBool(t)
	case json.Delim:
		n.kind = jsonArray
		if t == '{' {
			n.kind = jsonObject
		}
		for d.More() {
			kid, err := f.jsonMember(d, n, key, depth+1)
			if err != nil {
				return nil, err
			}
			if kid != nil {
				n.kids = append(n.kids, kid)
			}
		}
		_, err = d.Token()
	default:
		return nil, err
	}
	return n, err
}

func (f *file) jsonMember(d *json.Decoder, parent *node, parentKey string, depth int) (*node, error) {
	if parent.kind == jsonArray {
		return f.jsonValue(d, parentKey, depth)
	}
	token, err := d.Token()
	if err != nil {
		return nil, err
	}
	key, _ := token.(string)
	at := f.nextValue(d)
	// A layer's cells are kept as text, because a node for each would take too much memory.
	isCells := key == "data" && (parentKey == "layers" || parentKey == "chunks")
	if isCells && bytes.HasPrefix(f.source[at:], []byte("[")) {
		var cells json.RawMessage
		if err := d.Decode(&cells); err != nil {
			return nil, err
		}
		return &node{name: key, at: at, kind: cellList, text: string(cells[1 : len(cells)-1])}, nil
	}
	n, err := f.jsonValue(d, key, depth)
	if n != nil {
		n.name = key
	}
	return n, err
}

// nextValue returns the offset in the file of the value that the decoder will read next.
func (f *file) nextValue(d *json.Decoder) int {
	return len(f.source) - len(bytes.TrimLeft(f.source[d.InputOffset():], " \t\r\n:,"))
}

// failJSON records a syntax error. It parses the whole file again, because the offsets in a
// streaming decoder's errors do not count from the start.
func (f *file) failJSON(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		f.failAt(len(f.source), "the file is cut short")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.source, &struct{}{})); ok {
		f.failAt(max(0, int(syntax.Offset)-1), "bad JSON: %w", syntax)
	}
	f.failAt(0, "bad JSON")
}
