package room

import (
	"maps"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Forget takes an erased player out of what this node keeps only in memory: the recent failures,
// the stuck calls, and the quarantines of Unsaved worlds. Saved worlds are told through the store.
func (h *Host) Forget(player string) {
	h.failures.forget(player)
	h.suspects.forget(player)
	erasure := tick.Delivery{Event: &world.Erasure{Player: player}}
	for _, r := range h.snapshot() {
		if r.Run.Kind.Unsaved && r.runner.HasQuarantine() {
			r.runner.Inbox.Send(func(in *tick.In) { in.Posts = append(in.Posts, erasure) })
		}
	}
}

// forget keeps the player's failures, since each stands for all those at its site.
func (l *failureLog) forget(player string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.recent {
		if f := &l.recent[i]; f.Player == player {
			f.Player = tick.ErasedPlayer
			f.Text = tick.ErasedText
		}
	}
}

func (s *suspects) forget(player string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.stuck, func(_ tick.WorldID, suspect *world.Quarantined) bool {
		return suspect.Call.Player == player
	})
}
