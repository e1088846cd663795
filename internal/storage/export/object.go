package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// object is a JSON object: a whole line, or an object inside one. A key that is missing or invalid
// reads as zero, so a caller can read all the keys and check err once.
type object struct {
	path    string // The path names the object in errors. It is empty, or ends in a dot.
	members []schema.Member
	err     *error // All the objects of a line share this, which keeps the line's first error.
}

func parseLine(line []byte) (object, error) {
	switch {
	case bytes.IndexByte(line, 0) >= 0 || !utf8.Valid(line):
		return object{}, errors.New("it is not UTF-8 text; save the file as UTF-8, or as UTF-16 with a byte order mark")
	case !json.Valid(line):
		return object{}, badJSON(line)
	}
	members, problem := schema.JSON(line).Members()
	if problem != nil {
		return object{}, problem
	}
	return object{members: members, err: new(error)}, nil
}

// badJSON explains why a line is not one valid JSON value.
func badJSON(line []byte) error {
	var value json.RawMessage
	err := json.NewDecoder(bytes.NewReader(line)).Decode(&value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON at byte %d: %w", syntax.Offset, err)
	}
	if err != nil {
		return errors.New("its JSON does not end: the file is cut short, " +
			"or one object is spread over lines (jq needs -c)")
	}
	if bytes.IndexByte(line, '\r') >= 0 {
		return errors.New("its lines end in CR alone; save the file with LF or CRLF")
	}
	return fmt.Errorf("it goes on after its JSON ends at byte %d; give each object a line of its own", len(value))
}

func (o object) fail(err error) { *o.err = cmp.Or(*o.err, err) }

func (o object) check(key string, problem *schema.ValueError) {
	if problem != nil {
		o.fail(fmt.Errorf("%q %s", o.path+key, problem.Problem))
	}
}

func (o object) get(key string) schema.JSON {
	for _, m := range o.members {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

func (o object) has(key string) bool { return o.get(key) != nil }

// allow refuses every other key.
func (o object) allow(keys ...string) {
	for _, m := range o.members {
		if !slices.Contains(keys, m.Key) {
			o.fail(fmt.Errorf("the key %.80q is unknown here; use %s", o.path+m.Key, strings.Join(keys, ", ")))
			return
		}
	}
}

// need refuses the object if it lacks any of the keys.
func (o object) need(keys ...string) {
	for _, key := range keys {
		if !o.has(key) {
			o.fail(fmt.Errorf("the key %q is missing", o.path+key))
		}
	}
}

// read parses the value of a key, or returns zero if the key is missing.
func read[T any](o object, key string, parse func(schema.JSON) (T, *schema.ValueError)) (value T) {
	if j := o.get(key); j != nil {
		var problem *schema.ValueError
		value, problem = parse(j)
		o.check(key, problem)
	}
	return value
}

func (o object) object(key string) object {
	return object{o.path + key + ".", read(o, key, schema.JSON.Members), o.err}
}

// array gives an array as an object whose keys are 0, 1 and so on.
func (o object) array(key string) object {
	inner := object{path: o.path + key + ".", err: o.err}
	for i, item := range read(o, key, schema.JSON.Items) {
		inner.members = append(inner.members, schema.Member{Key: fmt.Sprint(i), Value: item})
	}
	return inner
}

// open returns a member's value as an object, without searching for its key.
func (o object) open(m schema.Member) object {
	o.members = []schema.Member{m}
	return o.object(m.Key)
}

func (o object) text(key string) string { return read(o, key, schema.JSON.Text) }

func (o object) flag(key string) bool { return read(o, key, schema.JSON.Bool) }

func (o object) signed(key string, bits int) int64 {
	return read(o, key, func(j schema.JSON) (int64, *schema.ValueError) { return j.Int(bits, false) })
}

func (o object) unsigned(key string, bits int) uint64 {
	return uint64(read(o, key, func(j schema.JSON) (int64, *schema.ValueError) { return j.Int(bits, true) }))
}

func (o object) float(key string) float64 {
	return read(o, key, func(j schema.JSON) (float64, *schema.ValueError) { return j.Float(64) })
}

// world reads "kind/key", or "" for no world.
func (o object) world(key string) tick.WorldID {
	text := o.text(key)
	kind, rest, found := strings.Cut(text, "/")
	if text != "" && (!found || kind == "" || !utf8.ValidString(text)) {
		o.fail(fmt.Errorf("%q is %.80q, which is not a world's name; write its kind, a slash and its key",
			o.path+key, text))
	}
	return tick.WorldID{Kind: kind, Key: rest}
}
