package undotest

import (
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// apiCall is one use of package sim or motion.
type apiCall struct {
	name     string
	possible func(*script) bool // It is false where the call would be a mistake, or do nothing.
	make     func(*script)
}

var groups = [][]apiCall{storageCalls, entityCalls, motionCalls, timerCalls, sendingCalls, playerCalls}

func always(*script) bool { return true }

func alive(s *script) bool { return s.w.Alive(s.e) }

func isPlayer(s *script) bool { return s.w.PlayerID(s.e) != "" }

func isThing(s *script) bool { return alive(s) && !isPlayer(s) }

func has[T any](s *script) bool { return sim.Col[T](s.w).Has(s.e) }

func hasRoom(s *script) bool { return s.core().Table().Len() < maxEntities/2 }

func outsideJoins(s *script) bool { return !s.joining }

// seldom keeps a drastic call from cutting a run short. A script that is undone makes it freely.
func seldom(n int, possible func(*script) bool) func(*script) bool {
	return func(s *script) bool { return possible(s) && (s.undone || s.oneIn(n)) }
}

func (s *script) counter() Counter { return Counter{N: s.IntN(100), Team: s.IntN(teams)} }

func (s *script) position() sim.Position { return sim.Position(s.point()) }

func (s *script) label() Label {
	return Label{Text: s.word(), Tags: s.words(), Friend: s.anyEntity(), Rank: sim.Some(s.IntN(9))}
}

func (s *script) slab() (slab Slab) {
	slab.Cells[s.IntN(len(slab.Cells))] = s.IntN(100)
	return slab
}

func (s *script) body() motion.Body {
	return pick(s.Rand, motion.Round(s.between(2, 25)), motion.Box(s.between(2, 40), s.between(2, 40)))
}

func (s *script) velocity() motion.Velocity {
	return pick(s.Rand, motion.Velocity{}, motion.Velocity(s.vector(60)))
}

func (s *script) steering() motion.Steering {
	return pick(s.Rand, motion.Steering{}, motion.Steering(s.vector(1)))
}

func (s *script) speed() motion.Speed { return motion.Speed{Max: s.between(0, 60)} }

// roles are the sets of components by which an entity takes part in motion.
func (s *script) roles() [][]any {
	return [][]any{{}, {motion.Sensor{}}, {motion.Sensor{}}, {motion.Wall{}}, {s.velocity()}, {s.steering(), s.speed()}}
}

func (s *script) delay() time.Duration { return time.Duration(s.IntN(3000)) * time.Millisecond }

// owner is the entity at hand or the world.
func (s *script) owner() sim.Entity { return pick(s.Rand, 0, s.e, s.e) }

// columnCalls are all that can be done to one component.
func columnCalls[T any](value func(*script) T) []apiCall {
	name := fmt.Sprintf("%T", *new(T))
	return []apiCall{
		{"Set " + name, alive, func(s *script) { sim.Col[T](s.w).Set(s.e, value(s)) }},
		{"Add " + name, alive, func(s *script) { s.w.Add(s.e, value(s)) }},
		{"Mut " + name, has[T], func(s *script) { *sim.Col[T](s.w).Mut(s.e) = value(s) }},
		{"Remove " + name, has[T], func(s *script) { sim.Col[T](s.w).Remove(s.e) }},
		{"Get " + name, always, func(s *script) {
			column := sim.Col[T](s.w)
			s.see(column.Get(s.e), column.Has(s.e), column.Len())
		}},
	}
}

// writeBack changes a component, has a cache catch up, and puts the old value back through the same pointer. The undo
// then finds nothing to change, and yet the cache is wrong.
func writeBack[T any](value func(*script) T, catchUp func(*script)) apiCall {
	return apiCall{fmt.Sprintf("write back %T", *new(T)), has[T], func(s *script) {
		pointer := sim.Col[T](s.w).Mut(s.e)
		old := *pointer
		*pointer = value(s)
		catchUp(s)
		*pointer = old
		if !s.undone { // The API asks for this before the next query.
			sim.Col[T](s.w).Mut(s.e)
		}
	}}
}

// loopBody is the inside of a loop over a join. It reports whether to go on.
func (s *script) loopBody() bool {
	if s.oneIn(25) {
		s.makeCalls(1)
	}
	return !s.stopped && !s.oneIn(100)
}

func joinCall[T any](change func(s *script, value *T)) apiCall {
	return apiCall{fmt.Sprintf("Join %T", *new(T)), outsideJoins, func(s *script) {
		column := sim.Col[T](s.w)
		var order []sim.Entity
		s.joining = true
		for e := range sim.Join(column, sim.Not(sim.Col[Heat](s.w))) {
			order = append(order, e)
			if s.oneIn(3) {
				change(s, column.Mut(e))
			}
			s.e = e
			if !s.loopBody() {
				break
			}
		}
		s.joining = false
		s.see(order)
	}}
}

func zipCall[T any](change func(value *T, by int)) apiCall {
	return apiCall{fmt.Sprintf("Zip %T", *new(T)), outsideJoins, func(s *script) {
		var order []int
		s.joining = true
		for value, heat := range sim.Zip(sim.Col[T](s.w), sim.Col[Heat](s.w)) {
			order = append(order, heat.Degrees)
			change(value, heat.Degrees)
			if !s.loopBody() {
				break
			}
		}
		s.joining = false
		s.see(order)
	}}
}

var (
	byTeam = sim.IndexBy(func(c Counter) int { return c.Team })
	byText = sim.IndexBy(func(l Label) string { return l.Text })
)

func findTeam(s *script) { s.see(byTeam.Find(s.w, s.IntN(teams))) }

func findText(s *script) { s.see(byText.Find(s.w, s.word())) }

// cachedBank is a copy of the resource. It is wrong if it outlives an undo.
type cachedBank struct {
	filled bool
	gold   int
}

func addGold(s *script) {
	cache := sim.Scratch[cachedBank](s.w)
	if !cache.filled {
		*cache = cachedBank{filled: true, gold: sim.Res[Bank](s.w).Gold}
	}
	cache.gold += s.IntN(100)
	sim.MutRes[Bank](s.w).Gold = cache.gold
}

var storageCalls = slices.Concat(
	columnCalls((*script).counter),
	columnCalls((*script).label),
	columnCalls((*script).slab),
	columnCalls(func(*script) Mark { return Mark{} }),
	columnCalls(func(s *script) Heat { return Heat{s.IntN(9)} }),
	[]apiCall{
		writeBack((*script).counter, findTeam),
		writeBack((*script).label, findText),
		{"Find by a number", always, findTeam},
		{"Find by a string", always, findText},
		{"Scratch", always, addGold},
		{"MutRes", always, func(s *script) { sim.MutRes[Diary](s.w).Lines = s.words().Append(s.word()) }},
		{"Res", always, func(s *script) { s.see(sim.Res[Bank](s.w), sim.Res[Diary](s.w)) }},
		{"Rand", always, func(s *script) { s.w.Rand().Uint64() }},
	},
)

// The loops make calls of all groups, so they cannot be in the groups' own initialisers.
func init() {
	groups[0] = append(groups[0],
		joinCall(func(s *script, c *Counter) { *c = s.counter() }),
		joinCall(func(s *script, l *Label) { l.Text = s.word() }),
		zipCall(func(c *Counter, by int) { c.Team = (c.Team + by) % teams }),
		zipCall(func(l *Label, by int) { l.Tags = sim.ListOf(fmt.Sprint(by), l.Text) }),
		zipCall(func(slab *Slab, by int) { slab.Cells[by]++ }),
		zipCall(func(at *sim.Position, by int) { at.X += float64(by - 4) }),
	)
}

func within(s *script) {
	s.see(s.w.Within(s.point(), s.between(0, 150)), s.w.AppendWithin(nil, s.w.Position(s.e), 40))
}

var entityCalls = []apiCall{
	{"Spawn", hasRoom, func(s *script) {
		s.e = s.w.Spawn()
		s.furnish(s.e)
		s.see(s.e)
	}},
	{"Spawn with an origin", hasRoom, func(s *script) { s.e = s.w.Spawn(s.w.Origin(), s.position()) }},
	{"SpawnIn", func(s *script) bool { return alive(s) && hasRoom(s) }, func(s *script) {
		s.e = s.w.SpawnIn(s.e, s.counter(), s.label())
	}},
	{"Destroy", isThing, func(s *script) { s.w.Destroy(s.e) }},
	{"Destroy a tree", func(s *script) bool { return isThing(s) && len(s.w.Children(s.e)) > 0 }, func(s *script) {
		s.w.Destroy(s.e)
	}},
	{"Destroy what may be asleep", always, func(s *script) {
		if e := sim.Entity(s.Uint64N(s.core().Header().NextEntity)); !s.w.Alive(e) {
			s.w.Destroy(e)
		}
	}},
	{"SetParent", isThing, func(s *script) { s.see(fmt.Sprint(s.w.SetParent(s.e, s.anyEntity()))) }},
	{"SetParent to none", func(s *script) bool { return alive(s) && s.w.Parent(s.e) != 0 }, func(s *script) {
		s.see(fmt.Sprint(s.w.SetParent(s.e, 0)))
	}},
	{"read a tree", always, func(s *script) { s.see(s.w.Parent(s.e), s.w.Root(s.e), s.w.Children(s.e)) }},
	{"Teleport", alive, func(s *script) { s.w.Teleport(s.e, s.point()) }},
	{"Within", always, within},
	writeBack((*script).position, within),
	{"read the world", always, func(s *script) {
		w := s.w
		s.see(w.ID(), w.Invitation(), w.Tick(), w.TickRate(), w.Delta(), w.Now(), w.Date(), w.Paused())
		s.see(w.Map().Contains(s.point()), w.Unloaded(s.point()))
	}},
}

func steerAndMove(s *script) {
	motion.Steer(s.w)
	motion.Move(s.w)
}

func overlapping(s *script) {
	s.see(motion.Overlapping(s.w, s.point(), 60), motion.AppendOverlapping(s.w, nil, s.w.Position(s.e), 10))
}

var motionCalls = slices.Concat(
	columnCalls((*script).position),
	columnCalls((*script).body),
	columnCalls((*script).velocity),
	columnCalls((*script).steering),
	columnCalls((*script).speed),
	columnCalls(func(*script) motion.Sensor { return motion.Sensor{} }),
	columnCalls(func(s *script) motion.Wall { return motion.Wall{Off: s.oneIn(2)} }),
	// Repeated, so that they are not lost among the calls above.
	slices.Repeat([]apiCall{
		{"Steer", always, func(s *script) { motion.Steer(s.w) }},
		{"Move", always, func(s *script) { motion.Move(s.w) }},
		writeBack((*script).velocity, func(s *script) { motion.Move(s.w) }),
		writeBack((*script).steering, steerAndMove),
		writeBack((*script).body, overlapping),
		{"Overlapping", always, overlapping},
		{"Touching", has[motion.Sensor], func(s *script) { s.see(motion.Touching(s.w, s.e)) }},
		{"LineOfSight", always, func(s *script) { s.see(motion.LineOfSight(s.w, s.point(), s.point(), s.e)) }},
		{"Ray", always, func(s *script) {
			hit, ok := motion.Ray(s.w, s.w.Position(s.e), s.point(), s.e, sim.Col[Mark](s.w).Has)
			s.see(hit, ok)
		}},
		{"Ago", always, func(s *script) {
			past := motion.Ago(s.w, pick(s.Rand, s.w.Lag(), s.delay()/3))
			at, had := past.Position(s.e)
			hit, ok := past.Ray(at, s.point(), s.e, nil)
			s.see(at, had, hit, ok, past.Overlapping(s.point(), 60))
		}},
	}, 3),
)

var timerCalls = []apiCall{
	{"After", alive, func(s *script) { s.see(sim.After(s.w, s.owner(), s.delay(), Alarm{s.Uint32()})) }},
	{"At", alive, func(s *script) { s.see(sim.At(s.w, s.owner(), s.w.Date().Add(s.delay()), Alarm{s.Uint32()})) }},
	{"Request", alive, func(s *script) { s.see(sim.Request(s.w, s.owner(), s.delay(), Question{s.Uint32()})) }},
	{"RequestOf", alive, func(s *script) {
		s.see(sim.RequestOf(s.w, neighbour, s.owner(), s.delay(), Question{s.Uint32()}))
	}},
	// What Cancel returns is not compared, since a timer in quarantine is still pending.
	{"Cancel", always, func(s *script) { s.w.Cancel(sim.Timer(max(0, s.core().Header().LastTimer-s.Int64N(20)))) }},
	{"Destroy the owner of a timer", isThing, func(s *script) {
		sim.After(s.w, s.e, s.delay(), Alarm{s.Uint32()})
		s.w.Destroy(s.e)
	}},
	{"pause", seldom(40, always), func(s *script) { s.w.SetPaused(true) }},
	{"resume", func(s *script) bool { return s.w.Paused() }, func(s *script) { s.w.SetPaused(false) }},
	{"read the clock", always, func(s *script) { s.see(s.w.Now(), s.w.Paused()) }},
	{"read the lag", always, func(s *script) { s.see(s.w.Lag(), s.w.Origin()) }},
}

var neighbour = sim.WorldID{Kind: "home", Key: "1"}

func isSaved(s *script) bool { return !s.run.home.Unsaved }

var sendingCalls = []apiCall{
	{"Emit", seldom(8, always), func(s *script) { sim.Emit(s.w, Noise{s.Uint32()}) }},
	{"Emit a durable event", seldom(16, always), func(s *script) { sim.Emit(s.w, Result{s.Uint32()}) }},
	{"Send", isPlayer, func(s *script) { sim.Send(s.w, s.e, Noise{s.Uint32()}) }},
	{"Broadcast", always, func(s *script) { sim.Broadcast(s.w, Noise{s.Uint32()}) }},
	{"SendNear", func(s *script) bool { return sim.Col[sim.Position](s.w).Has(s.w.Root(s.e)) }, func(s *script) {
		sim.SendNear(s.w, s.e, 150, Noise{s.Uint32()}, s.anyPlayer())
	}},
	{"Post", always, func(s *script) { sim.Post(s.w, neighbour, Letter{s.Uint32()}) }},
	{"Post a durable event", seldom(16, isSaved), func(s *script) { sim.Post(s.w, neighbour, Parcel{s.Uint32()}) }},
	{"PostTo", seldom(16, isSaved), func(s *script) { sim.PostTo(s.w, "ann", Parcel{s.Uint32()}) }},
	{"SetLabel", always, func(s *script) { s.w.SetLabel(pick(s.Rand, "", s.word())) }},
}

var playerCalls = slices.Concat(
	columnCalls(func(s *script) sim.Audience { return sim.Audience{Groups: s.words()} }),
	columnCalls(func(s *script) sim.Viewer { return sim.Viewer{Groups: s.words()} }),
	columnCalls(func(s *script) sim.Watching { return sim.Watching{Target: s.anyEntity()} }),
	columnCalls(func(*script) sim.Public { return sim.Public{} }),
	slices.Repeat([]apiCall{
		{"Kick", seldom(12, isPlayer), func(s *script) { s.w.Kick(s.e, s.word()) }},
		{"SendHome", seldom(12, isPlayer), func(s *script) { s.w.SendHome(s.e) }},
		{"Travel at once", seldom(12, isPlayer), func(s *script) {
			s.see(fmt.Sprint(s.w.Travel(sim.WorldID{Kind: "meadow"}, s.party()...)))
		}},
		{"Travel if there is room", seldom(2, isPlayer), func(s *script) {
			to := pick(s.Rand, sim.WorldID{Kind: "arena"}, sim.Private("arena"))
			s.see(fmt.Sprint(s.w.Travel(to, s.party()...)))
		}},
		{"Enqueue", isPlayer, func(s *script) {
			s.see(fmt.Sprint(s.w.Enqueue("duel", sim.Ticket{Mode: s.word(), Rating: s.Float64()}, s.party()...)))
		}},
		{"Dequeue", has[sim.Queued], func(s *script) { s.see(s.w.Dequeue(s.e)) }},
		{"Close", seldom(300, always), func(s *script) { s.w.Close(s.word()) }},
		{"Finish", seldom(300, always), func(s *script) { sim.Finish(s.w, Result{s.Uint32()}) }},
		{"Sees", isPlayer, func(s *script) { s.see(s.w.Sees(s.e, s.anyEntity())) }},
		{"read the players", always, func(s *script) {
			w := s.w
			s.see(s.players(), w.Spectators(), w.Connected(s.e), w.PlayerEntity(sim.PlayerID(pick(s.Rand, names...))))
		}},
	}, 2),
)
