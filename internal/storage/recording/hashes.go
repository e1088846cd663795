package recording

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
)

// timersPart is the one of Rules.HashNames that covers the values of events.
const timersPart = "the timers"

// hashChange gives a part of the state, counted among the header's names, a new hash. All start at 0.
type hashChange struct {
	_    struct{} `cbor:",toarray"`
	Part uint
	Hash uint64
}

// checker compares a world's hashes with the recorded ones, by name.
type checker struct {
	names    []string // this build's
	places   []int    // of each of names in recorded, or -1 if it cannot be compared
	recorded []uint64
	skipped  []string // the parts, of either build, that cannot be compared
}

func newChecker(compiled *rules.Game, h *header) *checker {
	c := &checker{names: world.HashNames(compiled), recorded: make([]uint64, len(h.HashNames))}
	reshaped := reshapedParts(compiled, h)
	for _, name := range c.names {
		place := slices.Index(h.HashNames, name)
		if place < 0 || reshaped[name] {
			place, c.skipped = -1, append(c.skipped, name)
		}
		c.places = append(c.places, place)
	}
	for _, name := range h.HashNames {
		if !slices.Contains(c.names, name) {
			c.skipped = append(c.skipped, name)
		}
	}
	return c
}

// reshapedParts finds those whose types have other fields today, so that equal values have unequal hashes.
func reshapedParts(compiled *rules.Game, h *header) map[string]bool {
	today, parts := codec.Shapes(&compiled.Catalogue), map[string]bool{}
	for _, text := range h.Shapes {
		var shape struct {
			Family schema.Family
			Name   string
		}
		if slices.Contains(today, text) || json.Unmarshal([]byte(text), &shape) != nil {
			continue
		}
		switch shape.Family {
		case schema.Events:
			parts[timersPart] = true
		case schema.Components, schema.Resources:
			for _, role := range []rules.Role{rules.Component, rules.Resource, rules.Input} {
				parts[string(role)+" "+shape.Name] = true
			}
		}
	}
	return parts
}

// apply reports whether the changes name only parts that there are.
func (c *checker) apply(changes []hashChange) bool {
	for _, change := range changes {
		if change.Part >= uint(len(c.recorded)) {
			return false
		}
		c.recorded[change.Part] = change.Hash
	}
	return true
}

// differing lists the parts whose hashes are not the recorded ones, or is empty.
func (c *checker) differing(hashes []uint64) string {
	var parts []string
	for i, place := range c.places {
		if place >= 0 && hashes[i] != c.recorded[place] {
			parts = append(parts, c.names[i])
		}
	}
	return strings.Join(parts, "; ")
}
