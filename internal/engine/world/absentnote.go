package world

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file passes what a run knows of absent entities and timers on to the world's next run. That can
// be large and changes all the time, so only a run's last save has it. The next run's first save takes
// it out again, since it would go out of date.

// maxNotedBlocks is the most blocks of ids that a note has for a Large world's sleepers.
const maxNotedBlocks = 1 << 17

// absentNote is the built-in event "_absent". In the store it is one of the world's timers, but it is
// never a timer in a running world. Its strings are encoded targetSets.
type absentNote struct {
	Departed, DepartedEarlier string

	// NextEntity is the header's, which shows whether an import has added entities since. It is 0 if
	// the note says nothing of sleepers.
	NextEntity     int64
	FirstNewEntity int64
	FirstNewTimer  int64
	Exceptions     string
}

// encode writes each block as its distance from the last one and then its word, in base 64.
func (s targetSet) encode() string {
	var data []byte
	var last uint64
	for _, block := range slices.Sorted(maps.Keys(s)) {
		data = binary.AppendUvarint(data, block-last)
		data = binary.LittleEndian.AppendUint64(data, s[block])
		last = block
	}
	return base64.RawStdEncoding.EncodeToString(data)
}

// decodeTargetSet is the reverse of encode. It returns nil for a text that has been damaged.
func decodeTargetSet(text string) targetSet {
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	s := targetSet{}
	for block := uint64(0); len(data) > 0; {
		distance, size := binary.Uvarint(data)
		if size <= 0 || len(data) < size+8 {
			return nil
		}
		block += distance
		s[block] = binary.LittleEndian.Uint64(data[size:])
		data = data[size+8:]
	}
	return s
}

// makeAbsentNote returns the note for a run's last save, or nil if there is nothing to pass on.
func (w *World) makeAbsentNote() *absentNote {
	note := absentNote{Departed: w.absent.departed.encode(), DepartedEarlier: w.absent.departedEarlier.encode()}
	if w.sectors != nil {
		if s := w.sleepersOnceStopped(); len(s.exceptions) <= maxNotedBlocks {
			note.NextEntity = int64(w.table.NextID())
			note.FirstNewEntity = int64(s.firstNew.Entity)
			note.FirstNewTimer = int64(s.firstNew.Timer)
			note.Exceptions = s.exceptions.encode()
		}
	}
	if note == (absentNote{}) {
		return nil
	}
	return &note
}

// sleepersOnceStopped returns the sleepers together with all that is awake now.
func (w *World) sleepersOnceStopped() sleepers {
	s := sleepers{firstNew: w.sectors.sleepers.firstNew, exceptions: maps.Clone(w.sectors.sleepers.exceptions)}
	for _, id := range w.table.IDs() {
		if id != 0 {
			s.setAsleep(target{Entity: id}, true)
		}
	}
	for id := range w.timers.byID {
		s.setAsleep(target{Timer: timerID(id)}, true)
	}
	return s
}

// addAbsentNote puts a note among the world's timers in a save. The save must have the resources.
func (w *World) addAbsentNote(save *tick.Save, note *absentNote) {
	for _, row := range save.Rows {
		if len(row.Entities) == 0 || ecs.ID(row.Entities[0].ID) != ecs.ResourceID {
			continue
		}
		timers := &row.Entities[0].Timers
		*timers = append(*timers, tick.Timer{ID: w.timers.newEngineID(w.tick), Dated: true, Due: math.MaxInt64, Event: note})
		slices.SortFunc(*timers, func(a, b tick.Timer) int { return cmp.Compare(a.ID, b.ID) })
	}
}

// readAbsentNote takes over what the last run knew, if it left a note. It must be called before the
// snapshot's entities wake.
func (w *World) readAbsentNote(snapshot *tick.Snapshot) {
	resources := slices.IndexFunc(snapshot.Entities, func(e tick.Entity) bool { return ecs.ID(e.ID) == ecs.ResourceID })
	if resources < 0 {
		return
	}
	for _, t := range snapshot.Entities[resources].Timers {
		note, ok := t.Event.(*absentNote)
		if !ok {
			continue
		}
		w.absent.departed = decodeTargetSet(note.Departed)
		w.absent.departedEarlier = decodeTargetSet(note.DepartedEarlier)
		exceptions := decodeTargetSet(note.Exceptions)
		if w.sectors != nil && exceptions != nil && uint64(note.NextEntity) == snapshot.Header.NextEntity {
			w.sectors.sleepers = sleepers{target{ecs.ID(note.FirstNewEntity), timerID(note.FirstNewTimer)}, exceptions}
		}
	}
}
