package players

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// occupancy is who is in one run of a world, and who is on their way to it or from it.
type occupancy struct {
	*worlds.Run
	seats     map[tick.Seat]*seat
	transfers []*transfer      // Those that are bound for it, and whose joins have not been sent.
	travels   []*pendingTravel // Those that it has asked for, and that have not been booked.
	// stale has the players whose characters may have been written while the world was being loaded.
	stale map[string]bool
}

// Open returns a world's run, and starts one if none takes players. Whatever is then sent to its inbox
// is taken by a tick.
func (d *Directory) Open(id tick.WorldID) (*worlds.Run, *wire.Goodbye) {
	run, isNew, refusal := d.Worlds.Open(id)
	if isNew {
		w := &occupancy{Run: run, seats: map[tick.Seat]*seat{}, stale: map[string]bool{}}
		d.occupancy[run] = w
		d.loading[w] = true
		d.driver.Open(run)
	}
	return run, refusal
}

// CheckExists refuses the name of a match or a private world that is not running, retained or on its
// way back. Such a world is made once, for its players, and nothing that is merely sent to it makes it
// again. In a cluster the caller must also ask the other nodes.
func (d *Directory) CheckExists(id tick.WorldID) *wire.Goodbye {
	retained, _ := d.Worlds.Retained(id.Key)
	mayExist := d.Worlds.Accepting(id) != nil || retained == id || d.Worlds.FailedLately(id) || d.peers.HasPeers()
	if worlds.IsSecret(id) && !mayExist && !d.stopping() {
		return noSuchWorld()
	}
	return nil
}

// OpenExisting is Open for a post or a request, neither of which may start a secret world.
func (d *Directory) OpenExisting(id tick.WorldID) (*worlds.Run, *wire.Goodbye) {
	if refusal := d.CheckExists(id); refusal != nil {
		return nil, refusal
	}
	return d.Open(id)
}

// CloseIfOver is for a world of which the store has nothing, before it is Opened. It reports whether
// that is a match or a private world which has run before, or to which nobody is on their way. The
// driver then ends it as Closed, without running it.
func (d *Directory) CloseIfOver(run *worlds.Run) bool {
	awaited := len(d.occupancy[run].transfers) > 0 && !run.MustBeStored
	over := worlds.IsSecret(run.ID) && !awaited && !run.KeepOpen
	if over {
		d.Worlds.Close(run)
	}
	return over
}

// Opened says that a world is loaded. The players whose characters it held are in it again, in their
// grace period if they have no client.
func (d *Directory) Opened(run *worlds.Run, held map[string]*tick.Character) {
	w := d.occupancy[run]
	d.Worlds.Loaded(run, d.now())
	waiting := slices.Clone(w.transfers)
	inOrderOfJoining := func(a, b string) int {
		return cmp.Or(cmp.Compare(held[a].Entities[0].ID, held[b].Entities[0].ID), cmp.Compare(a, b))
	}
	for _, player := range slices.SortedFunc(maps.Keys(held), inOrderOfJoining) {
		d.adopt(w, player, held[player])
	}
	delete(d.loading, w)
	w.stale = nil

	// Places were reserved before it was known who was here, so the latest parties may not fit.
	for _, t := range slices.Backward(waiting) {
		limit := w.Kind.MaxPlayers
		overfull := limit > 0 && w.Taken(false) > limit
		if overfull && !t.entitled() && len(t.seats) > 0 {
			d.rebook(t, d.cancel(t))
		}
	}
	for _, t := range waiting {
		d.joinIfReady(t)
	}
}

// adopt puts a player back in the world that holds their character, unless they have got further
// than a login on the way to another.
func (d *Directory) adopt(w *occupancy, player string, character *tick.Character) {
	s := d.seats[player]
	switch {
	case !w.Accepting(), w.stale[player]:
		return
	case s == nil:
		s = d.newSeat(player)
		s.since = d.now()
	case s.hasNoPlace():
		s.cancelRequests()
	case s.state == reserved && s.transfer.origin.IsZero() && len(s.transfer.seats) == 1:
		d.cancel(s.transfer)
		d.transition(s, released)
	default:
		return
	}
	saved := resume.Of(character)
	d.restoreSession(s, saved)
	s.resumeFrom(saved)
	s.character = character
	s.account = cmp.Or(s.account, character.Account)
	s.entered = true
	s.spectator = false
	d.bookAlone(s, &transfer{reason: forResume}, w.ID)
}

// markStale tells the worlds that are being loaded that what they have read of a character may be
// old. A later run of the world that wrote it is spared, since it reads only once that run has ended.
func (d *Directory) markStale(s *seat, writer tick.WorldID) {
	for w := range d.loading {
		if w.ID != writer {
			w.stale[s.player] = true
		}
	}
}
