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

// jsonValue returns nil for null. key is that of the value, or of the array that it is in.
func (f *file) jsonValue(d *json.Decoder, key string, depth int) (*node, error) {
	n := &node{at: f.nextValue(d)}
	if !f.grow(n.at, depth) {
		return nil, f.err
	}
	token, err := d.Token()
	switch t := token.(type) {
	case string:
		n.kind, n.text = plainText, t
	case json.Number:
		n.kind, n.text = jsonNumber, string(t)
	case bool:
		n.kind, n.text = jsonBool, strconv.FormatBool(t)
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
	if key == "data" && (parentKey == "layers" || parentKey == "chunks") && bytes.HasPrefix(f.source[at:], []byte("[")) {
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

func (f *file) nextValue(d *json.Decoder) int {
	return len(f.source) - len(bytes.TrimLeft(f.source[d.InputOffset():], " \t\r\n:,"))
}

// failJSON checks the file again as a whole, since the offsets in a stream's errors do not count from its start.
func (f *file) failJSON(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		f.failAt(len(f.source), "the file is cut short")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.source, &struct{}{})); ok {
		f.failAt(max(0, int(syntax.Offset)-1), "bad JSON: %w", syntax)
	}
	f.failAt(0, "bad JSON")
}
