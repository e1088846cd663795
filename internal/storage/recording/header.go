package recording

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
)

// header is the body of the first record: all that a run starts from, and what the later records
// refer to.
type header struct {
	Game      string           `cbor:"game"`
	Build     string           `cbor:"build"`
	Kind      string           `cbor:"kind"`
	Key       string           `cbor:"key"`
	Seed      uint64           `cbor:"seed"`
	Instance  uint64           `cbor:"instance"`
	FirstID   uint64           `cbor:"firstId,omitempty"`
	Map       uint64           `cbor:"map"`
	HashNames []string         `cbor:"hashes"`
	Shapes    map[int64]string `cbor:"shapes"`
	Snapshot  *snapshot        `cbor:"snapshot"`
	// Checkpoint is what the run starts from in place of Snapshot, if it is not nil.
	Checkpoint []byte `cbor:"checkpoint,omitempty"`
	Moved      bool   `cbor:"moved,omitempty"`

	MovementInterval int `cbor:"movementInterval,omitempty"`
	// Origin is nil unless the recording is a journal.
	Origin *Origin `cbor:"origin,omitempty"`
}

type snapshot struct {
	_                struct{} `cbor:",toarray"`
	Header, Entities []byte
}

// gameHeader returns what the headers of all a game's recordings have in common.
func gameHeader(compiled *rules.Game) header {
	h := header{
		Game:      compiled.Name,
		Build:     thisBuild(),
		HashNames: world.HashNames(compiled),
		Shapes:    map[int64]string{},
	}
	for i, text := range codec.Shapes(&compiled.Catalogue) {
		h.Shapes[int64(i+1)] = text
	}
	return h
}

func (h *header) setConfig(coder *codec.Codec, c world.Config) {
	h.Kind = c.Kind.Name
	h.Key = c.Key
	h.Seed = c.Seed
	h.Instance = c.Instance
	h.FirstID = c.FirstID
	h.MovementInterval = c.MovementInterval
	if c.Checkpoint != nil {
		h.Checkpoint = coder.EncodeCheckpoint(c.Checkpoint)
		h.Moved = c.Moved
	}
	if s := c.Snapshot; s != nil {
		h.Snapshot = &snapshot{Header: codec.EncodeHeader(s.Header), Entities: coder.EncodeEntities(s.Entities)}
	}
}

// config is the reverse of setConfig, but leaves the checkpoint to addCheckpoint.
func (h *header) config(compiled *rules.Game, coder *codec.Codec) (world.Config, error) {
	kind, err := compiled.Kind(h.Kind)
	c := world.Config{Kind: kind, Key: h.Key, Seed: h.Seed, Instance: h.Instance, FirstID: h.FirstID}
	c.MovementInterval = h.MovementInterval
	if err != nil || h.Snapshot == nil {
		return c, err
	}
	state, headerErr := codec.DecodeHeader(h.Snapshot.Header)
	entities, err := coder.DecodeEntities(h.Snapshot.Entities)
	if err := cmp.Or(headerErr, err); err != nil {
		return c, fmt.Errorf("the state that it starts from: %w", err)
	}
	c.Snapshot = &tick.Snapshot{Header: state, Entities: entities}
	return c, nil
}

// addCheckpoint gives a config the checkpoint that the run starts from, if it has one. After an
// error, the config is as it was.
func (h *header) addCheckpoint(c *world.Config, coder *codec.Codec) error {
	if h.Checkpoint == nil {
		return nil
	}
	checkpoint, err := coder.DecodeCheckpoint(h.Checkpoint)
	if err != nil {
		return err
	}
	if err := world.CheckCheckpoint(c.Kind, checkpoint); err != nil {
		return err
	}
	c.Checkpoint = checkpoint
	c.Moved = h.Moved
	return nil
}
