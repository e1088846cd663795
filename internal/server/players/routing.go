package players

import (
	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
)

// Request is a question about a player, which the directory puts to its driver.
type Request struct {
	Player    string
	Account   string // The player's own account or the linked one. A guest has none.
	Params    map[string]string
	Spectator bool
	Socket    session.Socket // It is nil if the client is away.

	seat   *seat
	number uint64
}

// LoadResult answers Driver.Load.
type LoadResult struct {
	Character *tick.Character // It is nil if the player has none.
	// Holder is the world that the store says has the character, or is to have it.
	Holder tick.WorldID
	// HolderIsRemote says that the character has left for Holder, which runs on another node.
	HolderIsRemote bool
	// Failure is what to tell the client if the character could not be loaded.
	Failure *wire.Goodbye
}

func (s *seat) newRequest() Request {
	s.cancelRequests()
	request := Request{
		Player:    s.player,
		Account:   tick.AccountOf(s.player, s.account),
		Params:    s.login.params,
		Spectator: s.login.spectator,
		seat:      s,
		number:    s.request,
	}
	if s.conn != nil {
		request.Socket = s.conn.Socket
	}
	return request
}

func (r Request) cancelled() bool { return r.seat.request != r.number }

// load starts a seat on its way to a world. A spectator needs no character.
func (d *Directory) load(s *seat) {
	s.character = nil
	if s.login.spectator && len(s.lockers) == 0 {
		d.route(s)
		return
	}
	d.transition(s, loadAsked)
	s.spectator = false
	s.loginHash = s.login.hash
	d.driver.Load(s.newRequest())
}

// Loaded answers Driver.Load. The player goes back to the world that holds their character, if one
// does, and otherwise to where Route says.
func (d *Directory) Loaded(request Request, result LoadResult) {
	if request.cancelled() {
		return
	}
	s := request.seat
	if result.Failure != nil {
		d.turnAway(s, result.Failure)
		return
	}
	s.character = result.Character
	saved := resume.Of(result.Character)
	d.restoreSession(s, saved)

	canHold := d.canHold(result.Holder)
	neverLeft := canHold && saved.Present
	holderRuns := result.HolderIsRemote || d.Worlds.Accepting(result.Holder) != nil
	switch {
	case len(s.lockers) > 0 && !neverLeft:
		d.release(s)
	case neverLeft, canHold && holderRuns:
		s.resumeFrom(saved)
		d.bookAlone(s, &transfer{reason: forResume}, result.Holder)
	default:
		d.route(s)
	}
}

// canHold reports whether a character can be sent back to a world that the store names. A world that
// has been stopped must not keep its players from all others.
func (d *Directory) canHold(id tick.WorldID) bool {
	kind, err := d.game.Kind(id.Kind)
	return id.Kind != "" && err == nil && !kind.Unsaved && !d.Worlds.IsStopped(id)
}

// restoreSession takes what a character that has just been read says of its session.
func (d *Directory) restoreSession(s *seat, saved resume.State) {
	s.session.Restore(saved.Parked, d.game.Manifest.Messages)
	saved.Parked = ""
	if s.saved != nil {
		*s.saved = saved
	}
	s.sendWelcome()
}

// resumeFrom prepares a seat for going back to the world that holds its character.
func (s *seat) resumeFrom(saved resume.State) {
	s.loginHash = saved.Wish // Wish is the login hash, under the name by which it is stored.
	s.home = saved.Home()
	s.returnTo = tick.WorldID{}
}

// route asks the game for a world, unless the seat is to return to one.
func (d *Directory) route(s *seat) {
	if to := s.returnTo; !to.IsZero() {
		s.returnTo = tick.WorldID{}
		d.bookAlone(s, &transfer{reason: forReopening}, to)
		return
	}
	d.transition(s, routeAsked)
	s.spectator = s.login.spectator
	s.loginHash = s.login.hash
	s.home = tick.WorldID{}
	if s.spectator {
		s.character = nil
	}
	d.driver.Route(s.newRequest())
}

// Routed answers Driver.Route, with a world or a refusal.
func (d *Directory) Routed(request Request, to tick.WorldID, refusal *wire.Goodbye) {
	switch {
	case request.cancelled():
	case refusal != nil:
		d.turnAway(request.seat, refusal)
	default:
		d.bookAlone(request.seat, &transfer{reason: forLogin}, to)
	}
}

// bookAlone starts the transfer of one seat that is in no world.
func (d *Directory) bookAlone(s *seat, t *transfer, to tick.WorldID) {
	if refusal := d.book(t, []*seat{s}, to); refusal != nil {
		d.turnAway(s, refusal)
		return
	}
	d.transition(s, placeReserved)
	d.joinIfReady(t)
}
