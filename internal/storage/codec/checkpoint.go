package codec

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// checkpointLayout numbers the forms that tick.Checkpoint has had. A build reads only its own, since
// a checkpoint that lacks a field is not exact.
const checkpointLayout = 1

// packedCheckpoint is the body of a checkpoint's blob, after its layout number. It is CBOR. The
// game's own values are taken out of State and encoded as in a save, so another build converts them.
type packedCheckpoint struct {
	State  tick.Checkpoint
	Lists  [][]byte // Each is a row's blob, in the order of gameValues.
	Events [][]byte // Each is a value's blob, in the order of gameValues.
}

// These options are valid, so making the modes cannot fail.
var (
	checkpointEncoder, _ = cbor.EncOptions{Sort: cbor.SortCanonical}.EncMode()
	checkpointDecoder, _ = cbor.DecOptions{
		UTF8:              cbor.UTF8DecodeInvalid,
		MaxArrayElements:  math.MaxInt32,
		MaxMapPairs:       math.MaxInt32,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
	}.DecMode()
)

// gameValues points to every place in a checkpoint that holds values of the game's types.
func gameValues(c *tick.Checkpoint) (lists []*[]tick.Entity, events []*any) {
	lists = append(lists, &c.Entities)
	if c.Saving != nil {
		next := &c.Saving.Next
		for i := range next.Rows {
			lists = append(lists, &next.Rows[i].Entities)
		}
		for i := range next.Characters {
			lists = append(lists, &next.Characters[i].Character.Entities)
		}
		for i := range next.Posts {
			events = append(events, &next.Posts[i].Event)
		}
	}
	if c.Sectors != nil {
		for i := range c.Sectors.Ready {
			lists = append(lists, &c.Sectors.Ready[i].Entities)
		}
	}
	return lists, events
}

// editableCopy copies as much of a checkpoint as gameValues points into.
func editableCopy(c tick.Checkpoint) tick.Checkpoint {
	if c.Saving != nil {
		c.Saving = new(*c.Saving)
		next := &c.Saving.Next
		next.Rows = slices.Clone(next.Rows)
		next.Characters = slices.Clone(next.Characters)
		next.Posts = slices.Clone(next.Posts)
	}
	if c.Sectors != nil {
		c.Sectors = new(*c.Sectors)
		c.Sectors.Ready = slices.Clone(c.Sectors.Ready)
	}
	return c
}

// EncodeCheckpoint writes a world's whole state.
func (c *Codec) EncodeCheckpoint(checkpoint *tick.Checkpoint) []byte {
	packed := packedCheckpoint{State: editableCopy(*checkpoint)}
	lists, events := gameValues(&packed.State)
	for _, list := range lists {
		packed.Lists = append(packed.Lists, c.EncodeEntities(*list))
		*list = nil
	}
	for _, event := range events {
		packed.Events = append(packed.Events, c.EncodeValue(schema.Events, *event))
		*event = nil
	}
	body, _ := checkpointEncoder.Marshal(packed) // It cannot fail on numbers, strings and lists.
	blob := append(beginBlob(checkpointBlob, 1+len(body)), checkpointLayout)
	return sealBlob(append(blob, body...))
}

// DecodeCheckpoint is the reverse of EncodeCheckpoint. It converts values to the current types.
func (c *Codec) DecodeCheckpoint(data []byte) (*tick.Checkpoint, error) {
	r := openBlob(data, checkpointBlob)
	layout := r.uvarint()
	if r.err != nil {
		return nil, r.err
	}
	if layout != checkpointLayout {
		return nil, fmt.Errorf("the checkpoint has layout %d, and this build reads only %d", layout, checkpointLayout)
	}
	var packed packedCheckpoint
	if err := checkpointDecoder.Unmarshal(r.rest, &packed); err != nil {
		return nil, fmt.Errorf("the checkpoint is damaged: %w", err)
	}
	if err := c.unpackGameValues(&packed); err != nil {
		return nil, err
	}
	if !isConsistent(&packed.State) {
		return nil, errors.New("the checkpoint is damaged: its parts do not agree")
	}
	return &packed.State, nil
}

func (c *Codec) unpackGameValues(packed *packedCheckpoint) (err error) {
	lists, events := gameValues(&packed.State)
	if len(lists) != len(packed.Lists) || len(events) != len(packed.Events) {
		return errors.New("the checkpoint is damaged: it lacks some of its values")
	}
	for i, list := range lists {
		*list, err = c.DecodeEntities(packed.Lists[i])
		if err != nil {
			return err
		}
	}
	for i, event := range events {
		*event, err = c.DecodeValue(packed.Events[i])
		if err != nil {
			return err
		}
		if *event == nil {
			return errors.New("the checkpoint has a post whose type this build has retired")
		}
	}
	return nil
}

// isConsistent reports whether a checkpoint has the parts that its settings call for, and whether
// its players and histories refer to entities that it has.
func isConsistent(c *tick.Checkpoint) bool {
	hasItsParts := (c.Saving == nil) == c.Settings.Unsaved && (c.Sectors != nil) == c.Settings.Large
	if !hasItsParts || len(c.Entities) == 0 || c.Entities[0].ID != worldEntity {
		return false
	}
	missing := map[uint64]bool{}
	for _, p := range c.Players {
		if len(p.Views) == 0 {
			return false
		}
		missing[p.Entity] = true
	}
	for i := range c.Entities {
		delete(missing, c.Entities[i].ID)
	}
	slots := uint32(len(c.Entities) + len(c.FreeSlots))
	for i, slot := range c.FreeSlots {
		if slot == 0 || slot >= slots || i > 0 && slot <= c.FreeSlots[i-1] {
			return false
		}
	}
	strayExposure := slices.ContainsFunc(c.Exposures, func(h tick.ExposureHistory) bool { return h.Slot >= slots })
	strayBody := c.Bodies != nil &&
		slices.ContainsFunc(c.Bodies.Changed, func(h tick.BodyHistory) bool { return h.Slot >= slots })
	return len(missing) == 0 && !strayExposure && !strayBody
}
