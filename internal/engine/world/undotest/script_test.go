package undotest

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// ending is how a run of a system or a handler ends.
type ending string

const (
	succeeds     ending = ""
	keepsChanges ending = "KeepChanges"
	returnsError ending = "an error"
	panics       ending = "a panic"
	makesMistake ending = "a mistake"
	hitsLimit    ending = "a limit"
)

var errRefused = errors.New("the script says no")

// call is the plan for one run of a system or a handler. It follows from a seed, so the twin knows beforehand which
// calls to leave out.
type call struct {
	handler  string
	seed     uint32
	ending   ending
	undone   bool // It fails, or another call does with which it stands or falls.
	inSystem bool
}

// mix makes a seed of some numbers.
func mix(numbers ...uint64) uint32 {
	var sum uint64
	for _, n := range numbers {
		sum = rand.NewPCG(sum, n).Uint64()
	}
	return uint32(sum >> 32)
}

func newRand(seed uint32, purpose uint64) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed), purpose))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// anyFault seldom chooses a limit, which is slow to reach.
func anyFault(random *rand.Rand) ending {
	if random.IntN(6) == 0 {
		return hitsLimit
	}
	return pick(random, panics, makesMistake)
}

// plainCall fails half the time.
func plainCall(handler string, seed uint32) call {
	c, random := call{handler: handler, seed: seed}, newRand(seed, 1)
	if random.IntN(2) == 0 {
		c.undone = true
		c.ending = anyFault(random)
	}
	return c
}

// refusableCall is plainCall for a handler that can return an error.
func refusableCall(handler string, seed uint32) call {
	c, random := plainCall(handler, seed), newRand(seed, 2)
	switch {
	case c.undone && random.IntN(2) == 0:
		c.ending = returnsError
	case !c.undone && random.IntN(4) == 0:
		c.ending = keepsChanges
	}
	return c
}

// pairedCall is plainCall for the first or the second of two handlers that are undone together.
func pairedCall(handler string, seed uint32, place int) call {
	c := plainCall(handler, seed)
	if newRand(seed, 3).IntN(2) != place {
		c.ending = succeeds
	}
	c.seed += uint32(place)
	return c
}

// script is random game code. It draws from its own seed, since a failed call uses up the world's random numbers.
type script struct {
	call
	*rand.Rand
	run *run
	w   *sim.World

	self    sim.Entity // The entity that the handler was given, or 0.
	e       sim.Entity // The entity that the next call of the API is about.
	joining bool       // It is inside a join, and starts no other.
	fuse    int        // How many more steps it takes before it fails.
	failed  bool
	stopped bool     // It makes no more calls.
	made    []string // The names of its calls of the API.
	seen    []any    // What they returned.
}

func (r *run) newScript(w *sim.World, c call, self sim.Entity) *script {
	return &script{call: c, Rand: newRand(c.seed, 0), run: r, w: w, self: self, fuse: math.MaxInt}
}

// play runs a script. In the twin, one that would be undone does nothing at all.
func (r *run) play(w *sim.World, c call, self sim.Entity, arguments ...any) error {
	if c.undone && r.isTwin {
		return nil
	}
	s := r.newScript(w, c, self)
	s.see(c.handler, self, arguments)
	length := 1 + s.IntN(8)
	if c.undone && c.ending != succeeds {
		length *= 2
		s.fuse = s.IntN(length + 4)
		r.quarantinedBefore = s.core().Quarantined()
	}
	s.survey()
	s.makeCalls(length)
	s.survey()
	return s.end()
}

// survey reads all of both indexes, in every other seed. An index looks again at what it read in the last call, so it
// takes a survey in each of two handlers that are undone together to show whether the undo marks what it changes back.
func (s *script) survey() {
	if s.run.seed%2 != 0 {
		return
	}
	for team := range teams {
		s.see(byTeam.Find(s.w, team))
	}
	for _, word := range vocabulary {
		s.see(byText.Find(s.w, word))
	}
}

func (s *script) core() *world.World { return (*world.World)(s.w) }

func (s *script) see(values ...any) { s.seen = append(s.seen, values...) }

func (s *script) oneIn(n int) bool { return s.IntN(n) == 0 }

// makeCalls makes random calls of the API. Half are of the seed's favourite group, so that those meet often.
func (s *script) makeCalls(count int) {
	for ; count > 0 && s.step(); count-- {
		group := pick(s.Rand, groups...)
		if s.oneIn(2) {
			group = groups[s.run.seed/uint64(len(homes))%uint64(len(groups))]
		}
		s.try(pick(s.Rand, group...))
	}
}

// try makes a call, if it soon finds an entity for which that is possible.
func (s *script) try(call apiCall) {
	for range 4 {
		switch s.IntN(6) {
		case 0:
			s.e = s.self
		case 1:
			s.e = s.anyPlayer()
		case 2, 3:
			s.e = s.anyEntity()
		}
		if call.possible(s) {
			s.made = append(s.made, call.name)
			s.see(call.name)
			call.make(s)
			return
		}
	}
}

// step is a point at which the script may fail. It reports whether to go on, as code does after a mistake.
func (s *script) step() bool {
	if s.inSystem && s.joining { // A panic here would be blamed on an entity.
		return true
	}
	s.fuse--
	if s.fuse < 0 && !s.failed {
		s.fail()
	}
	return !s.stopped
}

// end fails if the script has yet to, and returns the handler's error.
func (s *script) end() error {
	if !s.undone {
		s.run.seen = append(s.run.seen, s.seen)
		s.tally("kept")
		s.run.count(s.handler, string(s.ending))
	} else if s.ending == succeeds {
		s.run.count(s.handler, "a later failure")
	} else if !s.failed {
		s.fail()
	}
	switch {
	case s.ending == returnsError:
		return errRefused
	case s.ending == keepsChanges, s.ending == makesMistake && s.oneIn(2): // A mistake is undone all the same.
		return sim.KeepChanges(errRefused)
	}
	return nil
}

func (s *script) tally(outcome string) {
	for _, name := range s.made {
		s.run.count(name, outcome)
	}
}

func (s *script) fail() {
	s.failed = true
	s.tally("undone")
	s.run.count(s.handler, string(s.ending))
	if s.ending != returnsError {
		s.run.toReport++
	}
	switch s.ending {
	case returnsError:
		s.stopped = true
	case panics:
		panic("the script panics")
	case hitsLimit:
		for {
			s.w.Spawn(Counter{})
		}
	case makesMistake:
		mistake := pick(s.Rand, mistakes...)
		s.run.count(mistake.name, "undone")
		mistake.make(s)
	}
}

const nobody sim.Entity = 1 << 40

var mistakes = []apiCall{
	{name: "Mut of what is not there", make: func(s *script) { sim.Col[Counter](s.w).Mut(nobody).N++ }},
	{name: "Set on the dead", make: func(s *script) { sim.Col[Label](s.w).Set(nobody, Label{}) }},
	{name: "a label that is too long", make: func(s *script) { s.w.SetLabel(strings.Repeat("x", 201)) }},
	{name: "a post to no kind", make: func(s *script) { sim.Post(s.w, sim.WorldID{Kind: "void"}, Letter{}) }},
	{name: "SpawnIn the dead", make: func(s *script) { s.w.SpawnIn(nobody, s.counter()) }},
	{name: "a position that is NaN", make: func(s *script) {
		s.w.Spawn(sim.Position{X: math.NaN()})
		s.stopped = true // A later call could put it right.
	}},
}

// anyEntity goes by slot, so the runs part ways if their slots do. It may return 0 or one that has just been destroyed.
func (s *script) anyEntity() sim.Entity {
	ids := occupiedSlots(s.core())
	slot := s.IntN(len(ids))
	if slot == 0 {
		return 0
	}
	return sim.Entity(ids[slot])
}

func (s *script) anyPlayer() sim.Entity {
	return pick(s.Rand, slices.Concat(s.players(), s.w.Spectators(), []sim.Entity{0})...)
}

func (s *script) party() []sim.Entity {
	if s.oneIn(3) {
		return []sim.Entity{s.e, s.anyPlayer()}
	}
	return []sim.Entity{s.e}
}

func (s *script) between(low, high float64) float64 { return low + s.Float64()*(high-low) }

func (s *script) vector(most float64) space.Vec {
	return space.Vec{X: s.between(-most, most), Y: s.between(-most, most)}
}

// point is as a rule in the crowded middle, and now and then in sectors that are asleep.
func (s *script) point() space.Vec {
	if s.oneIn(12) {
		return s.vector(7 * sectorSize)
	}
	return s.vector(1.5 * sectorSize)
}

const teams = 4

var vocabulary = []string{"red", "green", "blue"}

func (s *script) word() string { return pick(s.Rand, vocabulary...) }

func (s *script) words() sim.List[string] { return sim.ListOf(s.word(), s.word()).Without(s.IntN(2)) }

// furnish gives a new entity some components.
func (s *script) furnish(e sim.Entity) {
	s.w.Add(e, s.counter(), s.position())
	for _, component := range []any{s.label(), s.slab(), Mark{}, Heat{s.IntN(9)}, s.body(), s.body()} {
		if s.oneIn(2) {
			s.w.Add(e, component)
		}
	}
	s.w.Add(e, pick(s.Rand, s.roles()...)...)
}

// players is Players. A system does without that call, since its planned panic would then be run again in trials.
func (s *script) players() []sim.Entity {
	if !s.inSystem {
		return s.w.Players()
	}
	return world.AllPlayers[sim.Entity](s.core())
}
