package players

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/server/worlds"
)

// A room that replays a journal writes characters while their seats may be loading them. A seat that has
// read one too early still finds it held by that world, and so cannot take it anywhere else. It reads the
// character again before it joins.

// rewriteMemory is how long the directory remembers a replay's writes, once no world is loading.
const rewriteMemory = time.Minute

// rewrites remembers the characters that replays have written.
type rewrites struct {
	versions map[string]int64
	until    time.Time
}

// IsOccupied reports whether anyone is in a run's world, or is joining or leaving it.
func (d *Directory) IsOccupied(run *worlds.Run) bool { return len(d.occupancy[run].seats) > 0 }

// MayRewrite reports whether a run may write the characters of players whom the store says that it holds.
// It may not if one of them has been sent elsewhere, as happens while a world is stopped.
func (d *Directory) MayRewrite(run *worlds.Run, players []string) bool {
	w := d.occupancy[run]
	return !slices.ContainsFunc(players, func(player string) bool {
		s := d.seats[player]
		switch {
		case w.stale[player]:
			return true
		case s == nil, s.hasNoPlace(), s.world == w, s.spectator && s.state != locked:
			return false
		}
		return s.state != reserved || !s.transfer.origin.IsZero()
	})
}

// Rewritten takes the versions of the characters that a replay has written.
func (d *Directory) Rewritten(versions map[string]int64) {
	if d.rewrites.versions == nil {
		d.rewrites.versions = map[string]int64{}
	}
	maps.Copy(d.rewrites.versions, versions)
	d.rewrites.until = d.now().Add(rewriteMemory)
}

// reloadIfRewritten takes the seats off a transfer whose characters are out of date, and loads those again.
// It reports whether there was one.
func (d *Directory) reloadIfRewritten(t *transfer) bool {
	for _, s := range t.seats {
		version, rewritten := d.rewrites.versions[s.player]
		if !rewritten || s.character == nil {
			continue
		}
		delete(d.rewrites.versions, s.player)
		if s.character.Version < version {
			d.withdraw(s) // The others go on without it.
			d.release(s)
			return true
		}
	}
	return false
}

func (d *Directory) forgetRewrites(now time.Time) {
	if len(d.loading) > 0 {
		d.rewrites.until = now.Add(rewriteMemory)
	} else if now.After(d.rewrites.until) {
		d.rewrites.versions = nil
	}
}
