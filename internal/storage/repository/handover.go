package repository

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
)

// handover is a tick.Handover between two nodes, as JSON. Its parts are as a save would have them.
type handover struct {
	Header     []byte   `json:"header"`
	Entities   []byte   `json:"entities"`
	Characters []handed `json:"characters,omitempty"`
}

type handed struct {
	Player string `json:"player"`
	Data   []byte `json:"data"`
}

// EncodeHandover writes an Unsaved world for another node.
func (a *Repository) EncodeHandover(h *tick.Handover) []byte {
	coder := a.codec.Load()
	packed := handover{Header: codec.EncodeHeader(h.Header), Entities: coder.EncodeEntities(h.Entities)}
	for _, holding := range h.Characters {
		packed.Characters = append(packed.Characters, handed{holding.Player, coder.EncodeCharacter(holding.Character)})
	}
	text, _ := json.Marshal(packed)
	return text
}

// DecodeHandover is the reverse of EncodeHandover. It returns an ErrUnreadable unless this build can run the world.
func (a *Repository) DecodeHandover(ctx context.Context, kind string, text []byte) (*tick.Handover, error) {
	if k, err := a.rules.Kind(kind); err != nil || !k.Unsaved {
		return nil, unreadable{fmt.Errorf("its build has no Unsaved kind of world %q", kind)}
	}
	var packed handover
	h, err := &tick.Handover{}, json.Unmarshal(text, &packed)
	if err == nil {
		h.Header, err = codec.DecodeHeader(packed.Header)
	}
	if err != nil {
		return nil, unreadable{err}
	}
	h.Entities, err = decode(ctx, a, (*codec.Codec).DecodeEntities, packed.Entities)
	if err != nil {
		return nil, err
	}
	for _, c := range packed.Characters {
		character, err := decode(ctx, a, (*codec.Codec).DecodeCharacter, c.Data)
		if err != nil {
			return nil, err
		}
		h.Characters = append(h.Characters, tick.HeldCharacter{Player: c.Player, Character: character})
	}
	return h, nil
}
