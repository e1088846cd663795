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

// timersPart is the name, among world.HashNames, of the hash that covers the values of events.
const timersPart = "the timers"

// hashChange gives one part of the world's state a new hash. Part is an index in the header's
// HashNames. Every hash starts at 0.
type hashChange struct {
	_    struct{} `cbor:",toarray"`
	Part uint
	Hash uint64
}

// checker compares a world's hashes with the recorded ones, by name.
type checker struct {
	// names are the parts of the state that this build hashes.
	names []string
	// recordedIndex gives each name's index in recorded, or -1 if that part cannot be compared.
	recordedIndex []int
	// recorded holds the latest recorded hash of each part.
	recorded []uint64
	// skipped lists the parts, of either build, that cannot be compared.
	skipped []string
}

func newChecker(compiled *rules.Game, h *header) *checker {
	c := &checker{names: world.HashNames(compiled), recorded: make([]uint64, len(h.HashNames))}
	reshaped := reshapedParts(compiled, h)
	for _, name := range c.names {
		index := slices.Index(h.HashNames, name)
		if index < 0 || reshaped[name] {
			index = -1
			c.skipped = append(c.skipped, name)
		}
		c.recordedIndex = append(c.recordedIndex, index)
	}
	for _, name := range h.HashNames {
		if !slices.Contains(c.names, name) {
			c.skipped = append(c.skipped, name)
		}
	}
	return c
}

// reshapedParts finds the parts whose types have different fields in this build. Their hashes
// differ even if their values are equal.
func reshapedParts(compiled *rules.Game, h *header) map[string]bool {
	current := codec.Shapes(&compiled.Catalogue)
	parts := map[string]bool{}
	for _, text := range h.Shapes {
		var shape struct {
			Family schema.Family
			Name   string
		}
		if slices.Contains(current, text) || json.Unmarshal([]byte(text), &shape) != nil {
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

// apply updates the recorded hashes. It returns false if a change names a part that does not exist.
func (c *checker) apply(changes []hashChange) bool {
	for _, change := range changes {
		if change.Part >= uint(len(c.recorded)) {
			return false
		}
		c.recorded[change.Part] = change.Hash
	}
	return true
}

// differing lists the parts whose hashes differ from the recorded ones. It returns "" if none does.
func (c *checker) differing(hashes []uint64) string {
	var parts []string
	for i, index := range c.recordedIndex {
		if index >= 0 && hashes[i] != c.recorded[index] {
			parts = append(parts, c.names[i])
		}
	}
	return strings.Join(parts, "; ")
}
