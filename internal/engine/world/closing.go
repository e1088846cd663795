package world

import (
	"github.com/orrery/orrery/internal/engine/tick"
)

// closing says whether this tick is the world's last, and why.
type closing struct {
	// leave is how the players leave. It is nil unless this is the last tick.
	leave *tick.Leave
	// forGood says that the world is over. Otherwise it only stops until a server runs it again.
	forGood bool
	// deserted says that the world is over for lack of players, and not because the game closed it.
	deserted bool
	// hasResult says that the game has called Finish.
	hasResult bool
	// handsOver says that the world is Unsaved, and will go on at another node.
	handsOver bool
}

func (w *World) isClosing() bool { return w.closing.leave != nil }

// isSuspending reports whether this is the last tick before a restart or a move to another node.
// The players do not leave then, since they will still be here in the world's next run.
func (w *World) isSuspending() bool {
	return w.isClosing() && !w.closing.forGood && (w.saves != nil || w.closing.handsOver)
}

// Close ends the world for good, with this tick.
func (w *World) Close(reason string) {
	w.closing.deserted = false
	if !w.closing.forGood {
		w.closing.forGood = true
		w.closing.leave = &tick.Leave{Cause: tick.Closed, Text: reason}
	}
}

// stop makes this tick the last because the server says so, unless the game has already closed the world.
func (w *World) stop(in tick.In) {
	if w.isClosing() {
		return
	}
	w.closing.leave = &tick.Leave{Cause: tick.Stopped, Text: "the server is shutting down"}
	w.closing.deserted = in.Deserted
	w.closing.forGood = in.Deserted
	w.closing.handsOver = w.saves == nil && in.Flush > 0
}

// Suspend ends a saved world's run between two ticks, as a shutdown would, and returns its last save.
// It runs no game code. clientsMayBeAhead says that players are to be told of a rollback.
func (w *World) Suspend(clientsMayBeAhead bool) *tick.Save {
	for p := range w.roster.all {
		p.clientMayBeAhead = p.clientMayBeAhead || clientsMayBeAhead
	}
	w.stop(tick.In{})
	w.save()
	save := w.out.Save
	w.out = tick.Out{}
	return save
}

// closingLeave returns how a player leaves a world that closes. A player who is waiting to travel
// from a world that is over still goes where they were sent.
func (w *World) closingLeave(p *player) tick.Leave {
	if len(p.pendingTravels) > 0 && w.closing.forGood {
		return tick.Leave{Seat: p.seat, Cause: tick.Travelled}
	}
	leave := *w.closing.leave
	leave.Seat = p.seat
	return leave
}

// suspend prepares the players for the world's next run. An Unsaved world that moves has no save
// to start from, so it hands over all of its contents.
func (w *World) suspend() {
	for p := range w.roster.all {
		w.resumeState(p).Settled = !p.clientMayBeAhead
	}
	if w.closing.handsOver {
		entities, characters := w.Contents()
		w.out.Handover = &tick.Handover{
			Snapshot:   tick.Snapshot{Header: w.Header(), Entities: entities},
			Characters: characters,
		}
	}
}

// outlastsClosing reports whether the world stays in the store once it is over. What a durable post
// has brought is deleted only if the game closes the world.
func (w *World) outlastsClosing() bool {
	if w.config.Kind.Persistent {
		return true
	}
	return w.retained && w.closing.deserted
}
