package world

import "github.com/orrery/orrery/internal/tick"

// joinAll seats all who are let in before it runs OnJoin for any, so that the first finds the others there.
func (w *World) joinAll(joins []tick.Join) {
	for len(joins) > 0 {
		size := 1
		for size < len(joins) && joins[0].Party != 0 && joins[size].Party == joins[0].Party {
			size++
		}
		party := joins[:size]
		joins = joins[size:]
		if refusal := w.admit(party); refusal != nil {
			for _, join := range party {
				refusal.Seat = join.Seat
				w.out.Left = append(w.out.Left, *refusal)
			}
			continue
		}
		for _, join := range party {
			w.seat(join)
		}
		for _, join := range party {
			w.greet(join)
		}
	}
}

// resumes reports whether a player was here when the world was last saved.
func (w *World) resumes(join tick.Join) bool {
	return join.Held && StandingOf(join.Character).Present && join.Character.Instance == w.instance
}

func (w *World) admit(party []tick.Join) *tick.Leave {
	for _, join := range party {
		switch {
		case w.resumes(join):
		case w.closing != nil:
			return new(*w.closing)
		case join.Sure:
		case w.stalled():
			return &tick.Leave{Cause: tick.Unsaved, Text: stalledText}
		default:
			if err := w.handle(occasion{trigger: OnAdmit}, 0, join); err != nil {
				return &tick.Leave{Cause: tick.Denied, Text: err.Error()}
			}
		}
	}
	return nil
}

func (w *World) seat(join tick.Join) {
	p := &player{seat: join.Seat, id: join.Player, spectator: join.Spectator}
	if join.Character == nil {
		p.entity, p.slot = w.table.Spawn()
	} else {
		p.entity, p.slot = w.embody(join.Character)
		p.version = join.Character.Version
	}
	w.roster.add(p)
	w.grid.SetPlayer(p.slot, true)
	w.release(p)
	standing := w.standing(p)
	p.untold = w.resumes(join) && !standing.Settled
	if join.Held && standing.Match.Queue != "" { // the server that sent them is gone
		join.Match = new(standing.Match)
	}
	if standing.Settled, standing.Match, standing.Parked = false, (tick.Match{}), ""; !w.resumes(join) {
		standing.Present, standing.FirstEpoch, standing.HomeKind, standing.HomeKey = true, 0, join.Home.Kind, join.Home.Key
		w.clearStay(p) // an earlier one may have been cut short
	}
	if join.Match != nil {
		*(*tick.Match)(w.columns[matchedColumn].Put(p.slot)) = *join.Match
	}
	w.out.Entered = append(w.out.Entered, tick.Entry{Seat: p.seat, Entity: uint64(p.entity)})
}

func (w *World) greet(join tick.Join) {
	switch p := w.roster.bySeat[join.Seat]; {
	case w.resumes(join):
	case p.spectator:
		_ = w.handle(occasion{trigger: OnSpectate}, p.entity, nil)
	case join.Character == nil:
		_ = w.handle(occasion{trigger: OnCreate}, p.entity, nil)
		fallthrough
	default:
		_ = w.handle(occasion{trigger: OnJoin}, p.entity, nil)
	}
}

func (w *World) link(link tick.Link) {
	p := w.roster.bySeat[link.Seat]
	if p == nil {
		return
	}
	if p.connected = link.Connected; link.Connected {
		p.untold = false
		standing := w.standing(p)
		if standing.Wish, standing.FirstEpoch = link.Wish, link.FirstEpoch; standing.Session != link.Session {
			standing.Session, standing.LastCommand = link.Session, 0
		}
	}
}

func (w *World) leave(leave tick.Leave) {
	p := w.roster.bySeat[leave.Seat]
	if p == nil {
		return
	}
	if p.leaving = true; !p.spectator {
		_ = w.handle(occasion{trigger: OnLeave}, p.entity, leave.Cause)
	}
	w.Dequeue(p.entity)
	w.clearStay(p)
	standing := w.standing(p)
	if standing.Present, standing.Settled = false, !p.untold; leave.Match != nil {
		standing.Match = *leave.Match
	}
	w.saveLeaver(p, leave.To)
	w.anchor(&p.anchor, tick.Place{})
	w.anchor(&p.gaze, tick.Place{})
	w.roster.remove(p)
	w.grid.SetPlayer(p.slot, false)
	w.Destroy(p.entity)
	w.out.Left = append(w.out.Left, leave)
}

// clearStay removes what holds for one stay in one world.
func (w *World) clearStay(p *player) {
	for _, column := range [...]int{watchingColumn, queuedColumn, matchedColumn} {
		w.columns[column].Remove(p.slot)
	}
}
