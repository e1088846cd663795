package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// fault is something that goes wrong, to a server or a player. It ends by itself.
type fault struct {
	name   string
	strike func(s *server, p *player)
}

// longest is how long a fault may last, which is enough for any lease or grace to run out.
const longest = 9 * time.Second

// trouble returns how long a fault is to last.
func (s *story) trouble() time.Duration {
	d := upTo(longest)
	s.troubleFor(d)
	return d
}

func (s *story) troubleFor(d time.Duration) {
	if end := time.Now().Add(d); end.After(s.troubled) {
		s.troubled = end
	}
}

var faults = []fault{
	{"loss", func(_ *server, p *player) {
		p.host.Loss = pick(0.05, 0.2, 0.4)
		time.AfterFunc(p.trouble(), func() { p.host.Loss = 0 })
	}},
	{"stall to a player", func(_ *server, p *player) { p.host.CutFrom(nil, p.trouble()) }},
	{"stall from a player", func(_ *server, p *player) { p.host.CutTo(nil, p.trouble()) }},
	{"reset", func(_ *server, p *player) { p.host.Reset() }},
	{"quit", func(_ *server, p *player) {
		if p.playing() {
			go p.client.Close()
		}
	}},
	{"second login", func(_ *server, p *player) {
		if p.playing() {
			old := p.client
			p.client = nil
			time.AfterFunc(p.trouble(), old.Close)
		}
	}},

	{"partition", func(s *server, _ *player) {
		d := s.trouble()
		s.host.CutTo(nil, d)
		s.host.CutFrom(nil, d)
	}},
	{"reset of a server", func(s *server, _ *player) { s.host.Reset() }},
	{"NATS outage", func(s *server, _ *player) {
		s.nats.Reset()
		s.nats.CutTo(nil, s.trouble())
	}},

	{"failing store", func(s *server, _ *player) { s.db.failing = s.newSpell() }},
	{"forgetful store", func(s *server, _ *player) { s.db.forgetful = s.newSpell() }},
	{"slow store", func(s *server, _ *player) { s.db.slow = s.newSpell() }},
	{"stalled store", func(s *server, _ *player) { s.db.stalled = s.newSpell() }},
	{"store outage", func(s *server, _ *player) {
		outage := spell{until: time.Now().Add(s.trouble()), share: 1}
		for _, site := range s.sites {
			site.server.db.failing = outage
		}
	}},

	{"long store outage", func(s *server, _ *player) { s.rideOutAnOutage() }},

	{"exit from a tick", func(s *server, _ *player) { s.runs.doom(exits) }},
	{"three exits", func(s *server, _ *player) { s.runs.condemn() }},
	{"stuck tick", func(s *server, _ *player) { s.runs.doom(sticks) }},
	{"lost core", func(s *server, _ *player) { s.runs.doom(losesCore) }},
	{"crash", func(s *server, _ *player) { s.crash() }},
	{"power cut", func(s *server, _ *player) { s.losePower() }},
	{"crash in a write", func(s *server, _ *player) { s.db.trap = s.crash }},
	{"freeze", func(s *server, _ *player) { s.freeze() }},
	{"freeze in a write", func(s *server, _ *player) { s.db.trap = s.freeze }},
	{"starvation", func(s *server, _ *player) { s.starve() }},
	{"clock step", func(s *server, _ *player) { s.machine.Skew(pick(-1, time.Duration(1)) * upTo(time.Hour)) }},

	{"restart", func(s *server, _ *player) {
		if s.serving() {
			s.stop()
		}
	}},
	{"move", func(s *server, _ *player) {
		if r := s.runs.any(); r != nil && r.server.serving() {
			r.server.order("move", fmt.Sprintf(`{"world":%q}`, r.id))
		}
	}},
}

// storm uses only some kinds of fault, since each hides what others would show.
func (s *story) storm() {
	s.chooseFlaws()
	s.eagerOperator = rand.N(2) == 0
	s.fickle = rand.N(4) == 0
	s.replayKills = pick(0, 0, 1, 3)
	chosen := []fault{faults[len(faults)-1]}
	for range 1 + rand.N(7) {
		chosen = append(chosen, pick(faults...))
	}
	gap := pick(time.Second, 2*time.Second, 3*time.Second)
	for end := time.Now().Add(stormTime); time.Now().Before(end); time.Sleep(upTo(gap)) {
		if f, server, p := pick(chosen...), pick(s.sites...).server, pick(s.players...); server.alive() {
			s.note("FAULT %s: %s, %s", f.name, server.address, p.name)
			s.count(f.name)
			f.strike(server, p)
		}
	}
}

func (s *server) freeze() {
	s.pause(func() {
		s.note("%s freezes", s.address)
		s.machine.Stop()
		time.Sleep(s.trouble())
	})
}

// starve has some goroutines fall behind the others, as on a machine that is too busy.
func (s *server) starve() {
	s.pause(func() {
		for end := time.Now().Add(s.trouble()); time.Now().Before(end) && s.alive(); time.Sleep(upTo(500 * time.Millisecond)) {
			s.machine.Starve(0.3)
		}
	})
}

func (s *server) pause(during func()) {
	if s.paused {
		return
	}
	s.paused = true
	s.operator.Go(func() {
		during()
		if s.alive() {
			s.note("%s runs freely", s.address)
			s.machine.Resume()
		}
		s.paused = false
	})
}

// signs are what must be seen, beside every fault, to know that the faults bite.
var signs = []string{
	"lost segment", "lost datagram", "late datagram", "doubled datagram", "full socket",
	"failed Commit", "unanswered Commit", "slow Commit", "stalled Commit", "unanswered Exchange", "failed Character", "failed World",
	"fenced save", "lapsed lease", "frozen node", "thawed node", "outage ridden out", "take-over", "finished move", "world on another server",
	"world failed " + inSystem, "world failed " + inCommand,
	"world failed " + exits, "world failed " + sticks, "world failed " + losesCore, "unhealthy server",
	"client reconnecting", "client connected", "view of town", "view of wilds", "view of tent", "view over WebTransport", "view rolled back", "view of ring", "view of a spectator",
	"answer ok", "answer rejected", "answer left", "answer lost", "answer rolledBack", "command undone", "command done again",
	"did travel", "did lead", "did mint", "did take", "did drop", "did send", "did give", "stored item", "replayed tick",
	"did toss", "did wrap", "did relay", "replayed failure", "replayed retry",

	"recovered command", "answered command in a recovered world", "crash in a replay", "fallback", "torn journal",
	"failed WriteJournals", "slow WriteJournals",

	"trade undone after its error", "trade undone after its panic", "trade undone after its mistake",
	"panic: the system was undone, and now passes over that entity",
	"panic: the system was undone, and the player disconnected", "player back after a system's panic",
	"panic: the join was undone and refused", "panic: the handler was undone",
	"panic: the handler was undone, and its timer quarantined", "mistake: the handler was undone, and its timer quarantined",
	"panic: the handler was undone, and its event quarantined", "panic: the handler was undone, and its post parked",
	"blocked: the system does not run", "blocked: the command was undone and refused",
	"return from nobody", "return from a match that is over", "return to a world",
	"retried timer", "retried event", "retried entity", "retried call", "retried parked post", "retry in a storm", "finished reopen",
}
