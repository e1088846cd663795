package repository

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

// handover is the JSON form in which a tick.Handover goes from one node to another. Its parts are
// encoded as in a save.
type handover struct {
	Header     []byte              `json:"header"`
	Entities   []byte              `json:"entities"`
	Characters []handoverCharacter `json:"characters,omitempty"`
}

type handoverCharacter struct {
	Player string `json:"player"`
	Data   []byte `json:"data"`
}

// EncodeHandover writes an Unsaved world for another node.
func (r *Repository) EncodeHandover(h *tick.Handover) []byte {
	coder := r.codec.Load()
	packed := handover{Header: codec.EncodeHeader(h.Header), Entities: coder.EncodeEntities(h.Entities)}
	for _, held := range h.Characters {
		data := coder.EncodeCharacter(held.Character)
		packed.Characters = append(packed.Characters, handoverCharacter{held.Player, data})
	}
	text, _ := json.Marshal(packed)
	return text
}

// DecodeHandover is the reverse of EncodeHandover. It returns an ErrUnreadable unless this build
// can run the world.
func (r *Repository) DecodeHandover(ctx context.Context, kind string, text []byte) (*tick.Handover, error) {
	if k, err := r.rules.Kind(kind); err != nil || !k.Unsaved {
		return nil, unreadableError{fmt.Errorf("its build has no Unsaved kind of world %q", kind)}
	}
	var packed handover
	h := &tick.Handover{}
	err := json.Unmarshal(text, &packed)
	if err == nil {
		h.Header, err = codec.DecodeHeader(packed.Header)
	}
	if err != nil {
		return nil, unreadableError{err}
	}
	h.Entities, err = decode(ctx, r, (*codec.Codec).DecodeEntities, packed.Entities)
	if err != nil {
		return nil, err
	}
	for _, c := range packed.Characters {
		character, err := decode(ctx, r, (*codec.Codec).DecodeCharacter, c.Data)
		if err != nil {
			return nil, err
		}
		h.Characters = append(h.Characters, tick.HeldCharacter{Player: c.Player, Character: character})
	}
	return h, nil
}

// EncodeCheckpoint writes the whole state of a world that moves.
func (r *Repository) EncodeCheckpoint(checkpoint *tick.Checkpoint) []byte {
	return r.codec.Load().EncodeCheckpoint(checkpoint)
}

// DecodeCheckpoint is the reverse of EncodeCheckpoint.
func (r *Repository) DecodeCheckpoint(ctx context.Context, data []byte) (*tick.Checkpoint, error) {
	return decode(ctx, r, (*codec.Codec).DecodeCheckpoint, data)
}
