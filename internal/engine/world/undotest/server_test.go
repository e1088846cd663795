package undotest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

var names = []string{"ann", "bob", "cat", "dan", "eve", "fay"}

// server stands for all that is outside the world. It makes up each inbox, and hears only from the twin.
type server struct {
	*rand.Rand
	twin    *run
	next    tick.In // The answers that are ready for the next tick.
	date    int64
	numbers uint64 // The last that was given to a seat, a command, a request or a post.

	seats    map[tick.Seat]string
	busy     map[string]bool // The players who have a seat, or whose leaving is not saved yet.
	saved    uint64          // The number of the latest save.
	arrivals map[string]arrival
}

// arrival is the plan for one player's join.
type arrival struct {
	seed    uint32
	undone  bool
	handler string // The one that does not simply succeed, if any.
	ending  ending
}

// inbox is a tick's input, and what of it will fail.
type inbox struct {
	tick.In
	failedSeats    map[tick.Seat]bool
	failedCommands map[uint64]bool
	failedRequests map[int64]bool
	travelled      bool // The characters that join come from another world.
}

// forTwin leaves out the joins, commands and requests that will fail.
func (in inbox) forTwin() inbox {
	in.Joins = without(in.Joins, func(join tick.Join) bool { return in.failedSeats[join.Seat] })
	in.Acts = without(in.Acts, func(act tick.Act) bool { return in.failedCommands[act.Number] })
	in.Requests = without(in.Requests, func(request tick.Request) bool { return in.failedRequests[request.ID] })
	return in
}

func (s *server) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *server) number() uint64 {
	s.numbers++
	return s.numbers
}

// open starts a run of the world, to which those who never left come back.
func (s *server) open() {
	s.next = tick.In{}
	s.saved = 0
	s.seats = map[tick.Seat]string{}
	s.busy = map[string]bool{}
	for _, name := range names {
		if stored, ok := s.twin.store.characters[name]; ok && !stored.Leaving {
			join := s.newJoin(name)
			join.HeldHere = true
			s.next.Joins = append(s.next.Joins, join)
			s.seat(join)
		}
	}
}

func (s *server) newJoin(name string) tick.Join {
	return tick.Join{Seat: tick.Seat(s.number()), Player: name, Home: tick.WorldID{Kind: "meadow", Key: name}}
}

func (s *server) seat(join tick.Join) {
	s.seats[join.Seat] = join.Player
	s.busy[join.Player] = true
}

func (s *server) inbox() inbox {
	in := inbox{
		In: s.next, travelled: s.oneIn(3),
		failedSeats: map[tick.Seat]bool{}, failedCommands: map[uint64]bool{}, failedRequests: map[int64]bool{},
	}
	s.next = tick.In{}
	s.date += 1000 / tickRate
	in.Date = s.date
	if !s.oneIn(4) { // The store is sometimes slow.
		in.Saved = s.saved
	}
	clear(s.arrivals)
	for range s.IntN(3) {
		s.addParty(&in)
	}
	seats := slices.Sorted(maps.Keys(s.seats))
	for _, seat := range seats {
		if s.oneIn(20) {
			in.Leaves = append(in.Leaves, tick.Leave{Seat: seat, Cause: pick(s.Rand, tick.Quit, tick.Dropped)})
		}
		if s.oneIn(8) {
			in.Connections = append(in.Connections, tick.ConnectionChange{Seat: seat, Connected: !s.oneIn(3), Session: 1})
		}
	}
	for i := s.IntN(8); i > 0 && len(seats) > 0; i-- {
		s.addAct(&in, pick(s.Rand, seats...))
	}
	s.addPosts(&in, append(seats, 0))
	if s.oneIn(2) {
		request, seed := int64(s.number()), s.Uint32()
		in.Requests = append(in.Requests, tick.Request{ID: request, Event: &Question{seed}})
		in.failedRequests[request] = refusableCall("", seed).undone
	}
	return in
}

// addParty has up to three players join together. Half the time one of their handlers fails.
func (s *server) addParty(in *inbox) {
	var party []tick.Join
	id := tick.Seat(s.number())
	for range 1 + s.IntN(3) {
		name := pick(s.Rand, names...)
		if _, arriving := s.arrivals[name]; arriving || s.busy[name] {
			continue
		}
		join := s.newJoin(name)
		join.Party = id
		join.Spectator = s.oneIn(5)
		if s.oneIn(5) {
			join.Match = &tick.Match{Queue: "duel"}
		}
		party = append(party, join)
		s.arrivals[name] = arrival{}
	}
	if len(party) == 0 {
		return
	}
	culprit := pick(s.Rand, party...)
	handler := pick(s.Rand, s.handlersOf(culprit)...)
	plan := plainCall(handler, s.Uint32())
	if handler == "OnAdmit" {
		plan = refusableCall(handler, plan.seed)
	}
	for _, join := range party {
		a := arrival{seed: s.Uint32(), undone: plan.undone}
		if join.Seat == culprit.Seat {
			a.handler = handler
			a.ending = plan.ending
		}
		s.arrivals[join.Player] = a
		in.failedSeats[join.Seat] = plan.undone
		if !plan.undone {
			s.seat(join)
		}
	}
	in.Joins = append(in.Joins, party...)
}

// handlersOf lists those that a join runs.
func (s *server) handlersOf(join tick.Join) []string {
	if join.Spectator {
		return []string{"OnAdmit", "OnSpectate"}
	}
	if _, known := s.twin.store.characters[join.Player]; known {
		return []string{"OnAdmit", "OnJoin"}
	}
	return []string{"OnAdmit", "OnCreate", "OnJoin"}
}

func (r *run) joinCall(handler string, player sim.PlayerID) call {
	a := r.arrivals[string(player)]
	c := call{handler: handler, seed: a.seed + uint32(len(handler)), undone: a.undone}
	if handler == a.handler {
		c.ending = a.ending
	}
	return c
}

func (s *server) addAct(in *inbox, seat tick.Seat) {
	manifest, now := &s.twin.compiled.Manifest, s.twin.world.Tick()
	act := tick.Act{Seat: seat, Session: 1}
	if s.oneIn(4) {
		act.Kind = tick.Input
		act.Value = &motion.Steering{X: s.Float64() - 0.5, Y: s.Float64() - 0.5}
		act.For = pick(s.Rand, 0, now+1)
	} else {
		seed := s.Uint32()
		act.Kind = tick.Command
		act.Value = pick[any](s.Rand, &Act{seed}, &Act{seed}, &Act{seed}, &Buy{seed})
		act.Type = commandNumber(manifest, act.Value)
		act.Number = s.number()
		act.Seen = now*tick.SeenUnits - min(now*tick.SeenUnits, s.Uint64N(5*tick.SeenUnits))
		in.failedCommands[act.Number] = refusableCall("", seed).undone
	}
	in.Acts = append(in.Acts, act)
}

func commandNumber(manifest *schema.Manifest, command any) int {
	return slices.IndexFunc(manifest.Commands, func(c schema.Entry) bool {
		return c.Type.Go == reflect.TypeOf(command).Elem()
	})
}

func (s *server) addPosts(in *inbox, seats []tick.Seat) {
	if s.oneIn(3) {
		in.Posts = append(in.Posts, tick.Delivery{Event: &Letter{s.Uint32()}})
	}
	if s.twin.home.Unsaved || !s.oneIn(3) {
		return
	}
	post := tick.Delivery{ID: fmt.Sprint(s.number()), Seat: pick(s.Rand, seats...), Event: &Parcel{s.Uint32()}}
	if s.oneIn(2) {
		post.Envelope = tick.Envelope{Addressee: tick.Address{Player: "zed"}, Reason: "there is no such player"}
	}
	in.Posts = append(in.Posts, post)
}

// hear answers what a tick has asked for.
func (s *server) hear(out *tick.Out) {
	for _, leave := range out.Left {
		name := s.seats[leave.Seat]
		delete(s.seats, leave.Seat)
		if s.twin.home.Unsaved {
			delete(s.busy, name)
		}
	}
	if out.Save != nil {
		s.saved = out.Save.Number
		clear(s.busy)
		for _, name := range s.seats {
			s.busy[name] = true
		}
	}
	for _, travel := range out.Travels {
		switch {
		case travel.AlreadyLeft:
		case s.oneIn(6):
			for _, seat := range travel.Seats {
				s.next.Leaves = append(s.next.Leaves, tick.Leave{Seat: seat, Cause: tick.Travelled, To: travel.To})
			}
		default:
			s.next.TransferFailures = append(s.next.TransferFailures, tick.TransferFailure{Seats: travel.Seats, Reason: "it is full"})
		}
	}
	for _, request := range out.Requests {
		switch s.IntN(3) { // The rest time out.
		case 0:
			s.next.Replies = append(s.next.Replies, tick.Reply{ID: request.ID, Event: &Answer{s.Uint32()}})
		case 1:
			s.next.Replies = append(s.next.Replies, tick.Reply{ID: request.ID, Error: "no"})
		}
	}
}
