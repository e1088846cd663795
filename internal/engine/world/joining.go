package world

import (
	"cmp"
	"errors"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// joinAll seats all who are let in before it runs OnJoin for any, so that the first finds the others there.
func (w *World) joinAll(joins []tick.Join) {
	for len(joins) > 0 {
		size := 1
		for size < len(joins) && joins[0].Party != 0 && joins[size].Party == joins[0].Party {
			size++
		}
		party := joins[:size]
		joins = joins[size:]
		if refusal := w.joinParty(party); refusal != nil {
			for _, join := range party {
				refusal.Seat = join.Seat
				w.out.Left = append(w.out.Left, *refusal)
			}
		}
	}
}

// joinParty lets all of a party in, or returns why none is. A refusal leaves their characters as they are in the store.
func (w *World) joinParty(party []tick.Join) *tick.Leave {
	if refusal := w.checkOpen(party); refusal != nil {
		return refusal
	}
	var insisting *tick.Join // One who is refused with changes to keep, after others were admitted.
	err := w.atomically(func() error {
		for i, join := range party {
			err := w.admit(join)
			if err != nil && keeps(err) && i > 0 {
				insisting = &join
				return errors.Unwrap(err)
			}
			if err != nil {
				return err
			}
		}
		for _, join := range party {
			w.seat(join)
		}
		for _, join := range party {
			if err := w.greet(join); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		return nil
	}
	if insisting != nil { // The others' admissions have been undone, so that of this one is made again.
		w.report(w.atomically(func() error { return cmp.Or(w.admit(*insisting), err) }), "the join was undone and refused")
	}
	if faultOf(err) != nil {
		w.report(err, "the join was undone and refused")
		return &tick.Leave{Cause: tick.Denied, Text: "the server could not let this player in"}
	}
	return &tick.Leave{Cause: tick.Denied, Text: err.Error()}
}

// resumes reports whether a player was here when the world was last saved.
func (w *World) resumes(join tick.Join) bool {
	return join.HeldHere && resume.Of(join.Character).Present && join.Character.Instance == w.instance
}

func (w *World) checkOpen(party []tick.Join) *tick.Leave {
	for _, join := range party {
		switch {
		case w.resumes(join):
		case w.closing != nil:
			return new(*w.closing)
		case !join.SkipAdmit && w.stalled():
			return &tick.Leave{Cause: tick.Unsaved, Text: stalledText}
		}
	}
	return nil
}

func (w *World) admit(join tick.Join) error {
	if w.resumes(join) || join.SkipAdmit {
		return nil
	}
	return w.runAll(occasion{trigger: rules.OnAdmit}, subject{player: join.Player}, 0, join)
}

func (w *World) seat(join tick.Join) {
	p := &player{seat: join.Seat, id: join.Player, spectator: join.Spectator}
	if join.Character == nil {
		p.entity, p.slot = w.table.Spawn()
	} else {
		p.entity, p.slot = w.embody(join.Character)
		p.version = join.Character.Version
	}
	p.views = []pastView{{View: tick.View{Seat: p.seat}, since: w.tick}} // One with no place and no group is never published.
	w.table.OnRollback(func() { w.unseat(p) })
	w.roster.add(p)
	w.roster.link(p, join.Account)
	w.grid.SetPlayer(p.slot, true)
	w.release(p)
	standing := w.resumeState(p)
	p.untold = w.resumes(join) && !standing.Settled
	if join.HeldHere && standing.Match.Queue != "" { // the server that sent them is gone
		join.Match = new(standing.Match)
	}
	standing.Settled, standing.Match, standing.Parked = false, (tick.Match{}), ""
	if !w.resumes(join) {
		standing.Present, standing.FirstEpoch, standing.HomeKind, standing.HomeKey = true, 0, join.Home.Kind, join.Home.Key
		w.clearStay(p) // an earlier one may have been cut short
	}
	if join.Match != nil {
		*(*tick.Match)(w.columns[matchedColumn].Put(p.slot)) = *join.Match
	}
	w.out.Entered = append(w.out.Entered, tick.SeatEntity{Seat: p.seat, Entity: uint64(p.entity)})
}

func (w *World) greet(join tick.Join) error {
	p := w.roster.bySeat[join.Seat]
	run := func(trigger rules.Trigger) error {
		return w.runAll(occasion{trigger: trigger}, subject{player: p.id}, p.entity, nil)
	}
	switch {
	case w.resumes(join):
		return nil
	case p.spectator:
		return run(rules.OnSpectate)
	case join.Character == nil:
		if err := run(rules.OnCreate); err != nil {
			return err
		}
	}
	if join.SkipAdmit { // They are being turned back, and would have nowhere else to go.
		w.runEach(occasion{trigger: rules.OnJoin}, subject{player: p.id}, p.entity, nil)
		return nil
	}
	return run(rules.OnJoin)
}

func (w *World) link(link tick.ConnectionChange) {
	p := w.roster.bySeat[link.Seat]
	if p == nil {
		return
	}
	w.roster.link(p, link.Account)
	w.readmit(p)
	p.connected = link.Connected
	if link.Connected {
		p.untold = false
		standing := w.resumeState(p)
		standing.Wish, standing.FirstEpoch = link.LoginHash, link.FirstEpoch
		if standing.Session != link.Session {
			standing.Session, standing.LastCommand = link.Session, 0
		}
	}
}

func (w *World) leave(leave tick.Leave) {
	p := w.roster.bySeat[leave.Seat]
	if p == nil {
		return
	}
	p.leaving = true
	if !p.spectator {
		w.runEach(occasion{trigger: rules.OnLeave}, subject{player: p.id}, p.entity, leave.Cause)
	}
	w.Dequeue(p.entity)
	w.clearStay(p)
	standing := w.resumeState(p)
	standing.Present, standing.Settled = false, !p.untold
	if leave.Match != nil {
		standing.Match = *leave.Match
	}
	w.saveLeaver(p, leave.To)
	w.anchor(&p.anchor, tick.Place{})
	w.anchor(&p.gaze, tick.Place{})
	w.unseat(p)
	w.Destroy(p.entity)
	w.out.Left = append(w.out.Left, leave)
}

func (w *World) unseat(p *player) {
	w.roster.remove(p)
	w.grid.SetPlayer(p.slot, false)
}

// clearStay removes what holds for one stay in one world.
func (w *World) clearStay(p *player) {
	for _, column := range [...]int{watchingColumn, queuedColumn, matchedColumn} {
		w.columns[column].Remove(p.slot)
	}
}
