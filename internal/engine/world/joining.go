package world

import (
	"cmp"
	"errors"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// joinAll lets in or refuses each party in turn. A player who comes alone is a party of one.
func (w *World) joinAll(joins []tick.Join) {
	for len(joins) > 0 {
		size := 1
		for size < len(joins) && joins[0].Party != 0 && joins[size].Party == joins[0].Party {
			size++
		}
		party := joins[:size]
		joins = joins[size:]
		refusal := w.joinParty(party)
		if refusal == nil {
			continue
		}
		for _, join := range party {
			refusal.Seat = join.Seat
			w.out.Left = append(w.out.Left, *refusal)
		}
	}
}

// joinParty lets all of a party in and returns nil, or lets none in and returns the refusal. After
// a refusal their characters are as they were in the store.
func (w *World) joinParty(party []tick.Join) *tick.Leave {
	if refusal := w.checkOpen(party); refusal != nil {
		return refusal
	}
	var admitAgain *tick.Join
	err := w.atomically(func() error {
		for i, join := range party {
			err := w.admit(join)
			if err != nil && keepsChanges(err) && i > 0 {
				// OnAdmit wants its changes kept, but those for the earlier members must be undone.
				// So undo everything, and run OnAdmit again below for this member alone.
				admitAgain = &join
				return errors.Unwrap(err)
			}
			if err != nil {
				return err
			}
		}
		return w.addParty(party)
	})
	if err == nil {
		return nil
	}
	const outcome = "the join was undone and refused"
	if admitAgain != nil {
		errAgain := w.atomically(func() error { return cmp.Or(w.admit(*admitAgain), err) })
		w.report(errAgain, outcome)
	}
	if faultOf(err) != nil {
		w.report(err, outcome)
		return &tick.Leave{Cause: tick.Denied, Text: "the server could not let this player in"}
	}
	return &tick.Leave{Cause: tick.Denied, Text: err.Error()}
}

// isResuming reports whether a player was here when the world was last saved. To the game they have
// never left, so no handler runs for their join.
func (w *World) isResuming(join tick.Join) bool {
	return join.HeldHere && resume.Of(join.Character).Present && join.Character.Instance == w.instance
}

// checkOpen returns a refusal if the world takes no newcomers just now.
func (w *World) checkOpen(party []tick.Join) *tick.Leave {
	for _, join := range party {
		if w.isResuming(join) {
			continue
		}
		if w.isClosing() {
			return new(*w.closing.leave)
		}
		if !join.SkipAdmit && w.isStalled() {
			return &tick.Leave{Cause: tick.Unsaved, Text: stalledText}
		}
	}
	return nil
}

// admit runs OnAdmit.
func (w *World) admit(join tick.Join) error {
	if w.isResuming(join) || join.SkipAdmit {
		return nil
	}
	return w.runAll(w.handlers(rules.OnAdmit, nil), subject{player: join.Player}, 0, join)
}

// addParty adds every member before it runs OnJoin for any, so that the first finds the others there.
func (w *World) addParty(party []tick.Join) error {
	for _, join := range party {
		w.addPlayer(join)
	}
	for _, join := range party {
		if err := w.runJoinHandlers(join); err != nil {
			return err
		}
	}
	return nil
}

// addPlayer gives a player their entity and their place in the roster.
func (w *World) addPlayer(join tick.Join) {
	p := &player{seat: join.Seat, id: join.Player, spectator: join.Spectator}
	if join.Character == nil {
		p.entity, p.slot = w.table.Spawn()
	} else {
		p.entity, p.slot = w.wakeCharacter(join.Character)
		p.version = join.Character.Version
	}
	// Start with the empty view, since a view with no place and no group is never published.
	p.views = []pastView{{View: tick.View{Seat: p.seat}, since: w.tick}}
	w.table.OnRollback(func() { w.removePlayer(p) })
	w.roster.add(p)
	w.roster.linkAccount(p, join.Account)
	w.grid.SetPlayer(p.slot, true)
	w.releaseInputs(p)
	w.beginStay(p, join)
	if w.saves != nil {
		// Until the store says that this world holds the character, no journal may rewrite it.
		w.saves.askForSave(p.id)
		w.saves.hasJoin = true
	}
	w.out.Entered = append(w.out.Entered, tick.SeatEntity{Seat: p.seat, Entity: uint64(p.entity)})
}

// beginStay updates a joining player's resume state, and the components that hold for one stay.
func (w *World) beginStay(p *player, join tick.Join) {
	resuming := w.isResuming(join)
	state := w.resumeState(p)
	p.clientMayBeAhead = resuming && !state.Settled
	matched := join.Match
	if join.HeldHere && state.Match.Queue != "" { // The server that made their match has since stopped.
		matched = new(state.Match)
	}
	state.Settled = false
	state.Match = tick.Match{}
	state.Parked = ""
	if !resuming {
		state.Present = true
		state.FirstEpoch = 0
		state.SetHome(join.Home)
		w.clearStay(p) // A crash may have ended their last stay before it was cleared.
	}
	if matched != nil {
		*(*tick.Match)(w.columns[matchedColumn].Put(p.slot)) = *matched
	}
}

// runJoinHandlers runs OnSpectate for a spectator. For a player it runs OnCreate if they have no
// character, and then OnJoin.
func (w *World) runJoinHandlers(join tick.Join) error {
	if w.isResuming(join) {
		return nil
	}
	p := w.roster.bySeat[join.Seat]
	about := subject{player: p.id}
	if p.spectator {
		return w.runAll(w.handlers(rules.OnSpectate, nil), about, p.entity, nil)
	}
	if join.Character == nil {
		if err := w.runAll(w.handlers(rules.OnCreate, nil), about, p.entity, nil); err != nil {
			return err
		}
	}
	onJoin := w.handlers(rules.OnJoin, nil)
	if join.SkipAdmit {
		// They are back from a travel that failed and have nowhere else to go, so nothing keeps them out.
		w.runEach(onJoin, about, p.entity, nil)
		return nil
	}
	return w.runAll(onJoin, about, p.entity, nil)
}

// changeConnection notes that a player's client has connected or disconnected.
func (w *World) changeConnection(change tick.ConnectionChange) {
	p := w.roster.bySeat[change.Seat]
	if p == nil {
		return
	}
	w.roster.linkAccount(p, change.Account)
	w.unquarantinePlayer(p)
	p.connected = change.Connected
	if !change.Connected {
		return
	}
	p.clientMayBeAhead = false
	state := w.resumeState(p)
	state.Wish = change.LoginHash
	state.FirstEpoch = change.FirstEpoch
	if state.Session != change.Session {
		state.Session = change.Session
		state.LastCommand = 0
	}
}
