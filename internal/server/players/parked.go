package players

import (
	"encoding/json"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

const parkedVersion = 1

// parked is a session between two servers, as JSON. docs/reference/formats.md describes it.
type parked struct {
	Version     int      `json:"version"`
	ID          uint64   `json:"id"`
	Epoch       uint64   `json:"epoch"`
	FirstEpoch  uint64   `json:"firstEpoch"`
	RolledBack  bool     `json:"rolledBack,omitempty"`
	ToldOfIt    uint64   `json:"toldOfIt,omitempty"`
	LastCommand uint64   `json:"lastCommand,omitempty"`
	Wanted      []uint64 `json:"wanted,omitempty"`
	OutsetEpoch uint64   `json:"outsetEpoch,omitempty"`
	OutsetHeard uint64   `json:"outsetHeard,omitempty"`
	First       uint64   `json:"first,omitempty"`
	Earlier     uint64   `json:"earlier,omitempty"`
	Notices     [][]byte `json:"notices,omitempty"`
	// Messages has the types of those notices, by the numbers that they had.
	Messages map[int]schema.Entry `json:"messages,omitempty"`
}

// writeDown returns all that another server needs to carry on with the session, or "" if it has gaps. No world may
// have the player any more, and their last must have saved: a command that has no answer by then was never carried out.
func (s *session) writeDown(messages []schema.Entry) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id == 0 || s.broken || s.stranger {
		return ""
	}
	p := parked{
		Version: parkedVersion, ID: s.id, Epoch: s.epoch, FirstEpoch: s.firstEpoch, RolledBack: s.rolledBack, ToldOfIt: s.toldOfIt,
		LastCommand: s.lastCommand, Wanted: slices.Concat(s.unanswered, s.wanted), OutsetEpoch: s.outset.epoch, OutsetHeard: s.outset.heard,
		First: s.lane.first, Earlier: s.lane.earlier, Notices: s.lane.pending, Messages: map[int]schema.Entry{},
	}
	slices.Sort(p.Wanted)
	for _, notice := range p.Notices {
		if number, is := wire.MessageType(notice); is {
			p.Messages[number] = messages[number]
		}
	}
	text, _ := json.Marshal(p)
	return string(text)
}

// pickUp carries on from what writeDown returned, unless the session has had a client or the text cannot be read.
func (s *session) pickUp(text string, messages []schema.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var p parked
	if text == "" || s.id != 0 || json.Unmarshal([]byte(text), &p) != nil || p.Version != parkedVersion {
		return
	}
	s.id, s.epoch, s.firstEpoch, s.rolledBack, s.toldOfIt = p.ID, p.Epoch, p.FirstEpoch, p.RolledBack, p.ToldOfIt
	s.lastCommand, s.wanted, s.outset = p.LastCommand, p.Wanted, progress{p.OutsetEpoch, p.OutsetHeard}
	s.lane, s.unclaimed, s.midStay = lane{first: p.First}, true, true
	numbers := renumbering(p.Messages, messages)
	for _, notice := range p.Notices {
		if old, is := wire.MessageType(notice); is {
			if number, kept := numbers[old]; kept {
				notice = wire.Retyped(notice, number)
			} else {
				notice = nil
			}
		}
		s.lane.pending, s.lane.size = append(s.lane.pending, notice), s.lane.size+weight(notice)
	}
	s.lane.earlier = min(p.Earlier, s.lane.end())
}

// renumbering leaves out a type that is gone or has changed. A client that has the old one is told to reload anyway.
func renumbering(before map[int]schema.Entry, today []schema.Entry) map[int]int {
	numbers := map[int]int{}
	for old, entry := range before {
		if i := slices.IndexFunc(today, func(e schema.Entry) bool { return e.Name == entry.Name }); i >= 0 && entry.Type.SameLayout(today[i].Type) {
			numbers[old] = i
		}
	}
	return numbers
}

// park writes down the session of a seat that a shutdown ends.
func (d *Directory) park(s *seat) {
	if s.quit || s.login.spectator {
		return
	}
	if text := s.session.writeDown(d.rules.Manifest.Messages); text != "" {
		d.parked[s.player] = text
	}
}

// Park returns the sessions, by player, once a shutdown has ended every world and dropped every link. The shell keeps
// each with its character, where the next server finds it.
func (d *Directory) Park() map[string]string {
	for _, s := range d.seats {
		d.park(s)
	}
	sessions := d.parked
	d.parked = map[string]string{}
	return sessions
}
