package session

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

const serializedVersion = 1

// serialized is a session between two servers, as JSON. docs/reference/formats.md describes it.
type serialized struct {
	Version           int      `json:"version"`
	ID                uint64   `json:"id"`
	Epoch             uint64   `json:"epoch"`
	FirstEpoch        uint64   `json:"firstEpoch"`
	RollbackUntold    bool     `json:"rolledBack,omitempty"`
	RollbackToldEpoch uint64   `json:"toldOfIt,omitempty"`
	LastCommand       uint64   `json:"lastCommand,omitempty"`
	ToResend          []uint64 `json:"wanted,omitempty"`
	StartEpoch        uint64   `json:"outsetEpoch,omitempty"`
	StartHeard        uint64   `json:"outsetHeard,omitempty"`
	First             uint64   `json:"first,omitempty"`
	BeforeVisit       uint64   `json:"earlier,omitempty"`
	Pending           [][]byte `json:"notices,omitempty"`
	// Types has the types of the pending messages, by the numbers that they had.
	Types map[int]schema.Entry `json:"messages,omitempty"`
}

// Serialize returns all that another server needs to carry on with the session, or "" if the session
// has gaps. No world may have the player any more, and their last world must have saved: a command
// that has no answer by then was never carried out.
func (s *Session) Serialize(messageTypes []schema.Entry) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id == 0 || s.channel.overflowed || s.client != clientInSync {
		return ""
	}
	state := serialized{
		Version:           serializedVersion,
		ID:                s.id,
		Epoch:             s.epoch,
		FirstEpoch:        s.firstEpoch,
		RollbackUntold:    s.rollback.untold,
		RollbackToldEpoch: s.rollback.toldEpoch,
		LastCommand:       s.commands.last,
		ToResend:          slices.Concat(s.commands.unanswered, s.commands.toResend),
		StartEpoch:        s.channel.start.epoch,
		StartHeard:        s.channel.start.heard,
		First:             s.channel.first,
		BeforeVisit:       s.channel.beforeVisit,
		Pending:           s.channel.pending,
		Types:             map[int]schema.Entry{},
	}
	slices.Sort(state.ToResend)
	for _, reliable := range state.Pending {
		if number, isMessage := wire.MessageType(reliable); isMessage {
			state.Types[number] = messageTypes[number]
		}
	}
	text, _ := json.Marshal(state)
	return string(text)
}

// Restore carries on from what Serialize returned. It does nothing if the session has had a client,
// or if the text cannot be read.
func (s *Session) Restore(text string, messageTypes []schema.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text == "" || s.id != 0 {
		return
	}
	var state serialized
	if err := json.Unmarshal([]byte(text), &state); err != nil || state.Version != serializedVersion {
		return
	}
	s.id = state.ID
	s.epoch = state.Epoch
	s.firstEpoch = state.FirstEpoch
	s.restored = awaitsClient | awaitsWorld
	s.rollback = rollback{untold: state.RollbackUntold, toldEpoch: state.RollbackToldEpoch}
	s.commands.last = state.LastCommand
	s.commands.toResend = state.ToResend
	s.channel = state.channel(messageTypes)
}

// channel rebuilds the reliable channel, with its messages under today's type numbers.
func (state *serialized) channel(messageTypes []schema.Entry) reliableChannel {
	c := reliableChannel{start: progress{state.StartEpoch, state.StartHeard}, first: state.First}
	numbers := renumber(state.Types, messageTypes)
	for _, reliable := range state.Pending {
		if old, isMessage := wire.MessageType(reliable); isMessage {
			if number, kept := numbers[old]; kept {
				reliable = wire.Retyped(reliable, number)
			} else {
				reliable = nil
			}
		}
		c.add(reliable, math.MaxInt)
	}
	c.beforeVisit = min(state.BeforeVisit, c.end())
	return c
}

// renumber gives today's number for each old one. It leaves out a type that is gone or has changed,
// since a client that has the old type is told to reload anyway.
func renumber(before map[int]schema.Entry, today []schema.Entry) map[int]int {
	numbers := map[int]int{}
	for old, entry := range before {
		i := slices.IndexFunc(today, func(e schema.Entry) bool { return e.Name == entry.Name })
		if i >= 0 && entry.Type.SameLayout(today[i].Type) {
			numbers[old] = i
		}
	}
	return numbers
}
