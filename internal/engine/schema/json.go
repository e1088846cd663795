package schema

import (
	"bytes"
	"strings"
)

// JSON is one value that has passed json.Valid, with no space around it. This package takes it
// apart itself, because encoding/json silently accepts a repeated key, or a key in the wrong case.
type JSON []byte

// Member is a key of an object, and its value.
type Member struct {
	Key   string
	Value JSON
}

// Members returns the members of an object.
func (j JSON) Members() ([]Member, *ValueError) {
	if j[0] != '{' {
		return nil, j.isNot("an object")
	}
	members := make([]Member, 0, 4)
	var seen map[string]bool // This has the keys after the first 16, which are searched directly.
	for key, rest := j[1:].next(); key != nil; key, rest = rest.next() {
		var m Member
		var err *ValueError
		m.Key, err = key.Text()
		if err != nil {
			return nil, err
		}
		twice := seen[m.Key]
		for _, other := range members[:min(len(members), 16)] {
			twice = twice || other.Key == m.Key
		}
		if twice {
			return nil, malformed("has the key " + key.brief() + " twice")
		}
		if len(members) == 16 {
			seen = map[string]bool{}
		}
		if seen != nil {
			seen[m.Key] = true
		}
		m.Value, rest = rest.next()
		members = append(members, m)
	}
	return members, nil
}

// Items returns the items of an array.
func (j JSON) Items() (items []JSON, err *ValueError) {
	if j[0] != '[' {
		return nil, j.isNot("an array")
	}
	for item, rest := j[1:].next(); item != nil; item, rest = rest.next() {
		items = append(items, item)
	}
	return items, nil
}

// next splits the next key or value off the inside of an object or an array. It returns nil at the
// closing bracket.
func (j JSON) next() (value, rest JSON) {
	j = bytes.TrimLeft(j, " \t\r\n,:")
	depth := 0
	for i := 0; ; i++ {
		c := j[i]
		switch {
		case c == '"':
			for i++; j[i] != '"'; i++ {
				if j[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c <= ' ' || c == ',' || c == ':' || c == '}' || c == ']'):
			if i == 0 {
				return nil, nil
			}
			return j[:i], j[i:]
		}
	}
}

func (j JSON) isNot(wanted string) *ValueError {
	return malformed("is " + j.brief() + ", which is not " + wanted)
}

func (j JSON) brief() string {
	if len(j) > 60 {
		return strings.ToValidUTF8(string(j[:60]), "") + "..."
	}
	return string(j)
}
