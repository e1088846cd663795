package undotest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
)

// store is what a world's saves add up to. An undo may have a row saved again unchanged, so stores are compared, and
// not saves.
type store struct {
	header     *tick.Header // It is nil before the first save.
	rows       map[tick.RowKey][]tick.Entity
	made       map[tick.Sector]bool
	characters map[string]tick.HeldCharacter
	pieces     map[string]map[uint64]tick.Entity // This is what each split character's pieces add up to.
}

func newStore() *store {
	return &store{
		rows: map[tick.RowKey][]tick.Entity{}, made: map[tick.Sector]bool{},
		characters: map[string]tick.HeldCharacter{}, pieces: map[string]map[uint64]tick.Entity{},
	}
}

func (s *store) commit(save *tick.Save) {
	s.header = &save.Header
	for _, row := range save.Rows {
		s.rows[row.RowKey] = row.Entities
		if len(row.Entities) == 0 {
			delete(s.rows, row.RowKey)
		}
	}
	for _, sector := range save.Generated {
		s.made[sector] = true
	}
	for _, held := range save.Characters {
		if held.IsSplit() {
			held = s.join(held)
		}
		s.characters[held.Player] = held
	}
}

// join returns the whole of a split character, as package codec would read it.
func (s *store) join(held tick.HeldCharacter) tick.HeldCharacter {
	if held.KeptPieces == 0 {
		s.pieces[held.Player] = map[uint64]tick.Entity{}
	}
	latest := s.pieces[held.Player]
	if held.Piece != nil {
		for _, id := range held.Piece.Removed {
			delete(latest, id)
		}
		for _, e := range held.Piece.Entities {
			latest[e.ID] = e
		}
	}
	root := held.Character.Entities[0]
	root.Components = slices.Concat(root.Components, latest[root.ID].Components)
	held.Character.Entities = []tick.Entity{root}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		if id != root.ID {
			held.Character.Entities = append(held.Character.Entities, latest[id])
		}
	}
	held.KeptPieces = 0
	held.Piece = nil
	return held
}

func (s *store) entitiesAt(home tick.Place) (entities []tick.Entity) {
	for key, row := range s.rows {
		if key.Home == home {
			entities = append(entities, row...)
		}
	}
	slices.SortFunc(entities, func(a, b tick.Entity) int { return cmp.Compare(a.ID, b.ID) })
	return entities
}

func (s *store) snapshot() *tick.Snapshot {
	if s.header == nil {
		return nil
	}
	return &tick.Snapshot{Header: *s.header, Entities: s.entitiesAt(tick.Place{})}
}

func (s *store) sector(at tick.Sector) tick.SectorContents {
	return tick.SectorContents{Sector: at, Generated: s.made[at], Entities: s.entitiesAt(tick.Place{Sector: at, Placed: true})}
}

// character returns nil for a player who has none.
func (s *store) character(player string, travelled bool) *tick.Character {
	held, ok := s.characters[player]
	if !ok {
		return nil
	}
	character := held.Character
	if travelled {
		character.Instance++
		// What a character holds in quarantine would take new timer ids, as all its timers do in another world.
		character.Entities = comparableEntities(character.Entities)
	}
	return &character
}

// contents returns what must be the same in the twin's store.
func (s *store) contents() []fact {
	rows := maps.Clone(s.rows)
	for key, row := range rows {
		rows[key] = comparableEntities(row)
	}
	characters := maps.Clone(s.characters)
	for player, held := range characters {
		characters[player] = comparableCharacter(held)
	}
	return []fact{
		{"the stored header", comparableHeader(*s.header)},
		{"the stored rows", rows},
		{"the sectors stored as filled", s.made},
		{"the stored characters", characters},
	}
}

func comparableHeader(header tick.Header) tick.Header {
	header.Random = [2]uint64{}
	return header
}

// comparableCharacter also leaves out how often and when a character that stays was saved. A failed command's number is
// reason enough for that.
func comparableCharacter(held tick.HeldCharacter) tick.HeldCharacter {
	held.Character.Entities = comparableEntities(held.Character.Entities)
	held.Character.Version = 0
	if !held.Leaving {
		held.Character.Now = 0
	}
	return held
}

// comparableEntities returns a copy of entities without their command numbers and their quarantine.
func comparableEntities(entities []tick.Entity) []tick.Entity {
	entities = slices.Clone(entities)
	for i := range entities {
		e := &entities[i]
		e.Timers = without(e.Timers, func(t tick.Timer) bool { return t.Due == math.MaxInt64 })
		for k, component := range e.Components {
			if state, ok := component.(*resume.State); ok {
				plain := *state
				plain.Session = 0
				plain.LastCommand = 0
				e.Components = slices.Clone(e.Components)
				e.Components[k] = &plain
			}
		}
	}
	return entities
}

// without returns a new list of the items that are not unwanted, or nil if there are none.
func without[T any](list []T, unwanted func(T) bool) (rest []T) {
	for _, item := range list {
		if !unwanted(item) {
			rest = append(rest, item)
		}
	}
	return rest
}
