package world

import (
	"maps"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A save comes before its period is over if somebody waits for it. This file keeps one player from
// having a world save without pause. Each early save runs up a debt for the player who caused it, and
// time pays that off. A player with too much debt waits until it has fallen, or until the world saves
// for another reason. Nobody else is held up.

// Debts are measured in microseconds of ticks.
const (
	debtPerSave   = 200_000
	debtPerEntity = 40 // This is about ten times as long as it takes to save an entity.
	maxDebt       = 3_000_000
)

// earlySaves knows who waits for the next save, and who may have it early. It knows players by
// hashes of their ids, so that it keeps no id of somebody who has left or has been erased.
type earlySaves struct {
	// waiting lists the players who wait, in the order in which they began to. It may have repeats.
	waiting []uint64
	// paidOffAt says when each player's debt will be gone. A debt outlasts its player's stay, or leaving
	// and coming back would clear it.
	paidOffAt map[uint64]int64
}

// payer returns the first player who waits and has little enough debt.
func (e *earlySaves) payer(now int64) (player uint64, found bool) {
	for _, player := range e.waiting {
		if e.paidOffAt[player]-now < maxDebt {
			return player, true
		}
	}
	return 0, false
}

// charge adds an early save to a player's debt.
func (e *earlySaves) charge(player uint64, save *tick.Save, now int64) {
	entities := 0
	for _, row := range save.Rows {
		entities += len(row.Entities)
	}
	for _, held := range save.Characters {
		entities += len(held.Character.Entities)
		if held.Piece != nil {
			entities += len(held.Piece.Entities)
		}
	}
	if e.paidOffAt == nil {
		e.paidOffAt = map[uint64]int64{}
	}
	e.paidOffAt[player] = max(e.paidOffAt[player], now) + debtPerSave + debtPerEntity*int64(entities)
}

// forgetPaidDebts keeps the map as small as the number of recent payers.
func (e *earlySaves) forgetPaidDebts(now int64) {
	maps.DeleteFunc(e.paidOffAt, func(_ uint64, at int64) bool { return at <= now })
	if len(e.paidOffAt) == 0 {
		e.paidOffAt = nil
	}
}

// askForSave asks for an early save on behalf of a player. If the player is "", the game or the server
// asks, and is never made to wait.
func (s *saveState) askForSave(player string) {
	if player == "" {
		s.urgent = true
		return
	}
	hash := xxh3.HashString(player)
	if waiting := s.early.waiting; len(waiting) == 0 || waiting[len(waiting)-1] != hash {
		s.early.waiting = append(waiting, hash)
	}
}

// debtTime is the clock by which debts are paid off. Unlike world time, it goes on in a pause.
func (w *World) debtTime() int64 { return int64(w.tick) * 1_000_000 / int64(w.config.Kind.TickRate) }
