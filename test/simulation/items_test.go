package simulation_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// checkItems follows every commit. An item that has ever been in the store is there exactly once: in a world's row, in a
// character or in a post, be it in a timer, quarantined or parked. It is found by its bytes, so no decoder has a say.
func (s *story) checkItems() {
	places := map[string]any{}
	search := func(place any, data []byte) error {
		for at := bytes.Index(data, []byte(tagStart)); at >= 0; at = bytes.Index(data, []byte(tagStart)) {
			tag := string(data[at : at+tagSize])
			if tag == stainTag {
				s.fail("undo", "an item that failed code made is stored in %v", place)
			}
			if other, twice := places[tag]; twice {
				return fmt.Errorf("%s is stored twice, in %v and in %v", tag, other, place)
			}
			places[tag], data = place, data[at+tagSize:]
		}
		return nil
	}
	err := s.database.Store().Scan(context.Background(), store.Visitor{
		Row:       func(name tick.WorldID, row store.Row) error { return search(name, row.Data) },
		Character: func(c store.Character) error { return search(c.Player, must(codec.CharacterBody(c.Data))) },
		Post:      func(p store.Post) error { return search(p.To, p.Data) },
	})
	if err != nil {
		s.fail("items", "%v", err)
	}
	for _, tag := range slices.Sorted(maps.Keys(s.stored)) {
		if places[tag] == nil {
			s.fail("items", "%s was stored in %v, and is gone", tag, s.stored[tag])
		}
	}
	s.stored = places
}

// hear is the listener for new items.
func (s *story) hear(id int32) {
	s.heard[id] = true
	if s.stored[tagOf(id)] == nil {
		s.fail("items", "a listener has heard of %s, which is not saved", tagOf(id))
	}
}

func (s *story) checkMinted(id int32, minted bool) {
	if stored := s.stored[tagOf(id)] != nil; stored != minted || s.heard[id] != minted {
		s.fail("items", "of %s: its minting is saved: %v; it is stored: %v; listeners have heard: %v", tagOf(id), minted, stored, s.heard[id])
	} else if minted {
		s.count("stored item")
	}
}
