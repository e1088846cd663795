package players

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/scheduler"
)

const (
	maxWorlds = 50_000
	codeSize  = 12 // 60 bits

	// A world that fails maxFailures times, each within failureMemory of the last, is not restored until that has passed:
	// it would only fail again, and a stuck tick goes on using a core.
	maxFailures   = 3
	failureMemory = 5 * time.Minute
)

type failures struct {
	count int
	last  time.Time
}

// World is one run of a world.
type World struct {
	ID   tick.WorldID
	Kind *rules.Kind
	// Follows is the run before, if that has not ended. The shell takes it.
	Follows *World
	Inbox   *scheduler.Inbox
	// Room is the shell's own.
	Room any
	// Kept worlds stay open with nobody in them. The shell sets it.
	Kept bool
	// Sought says that it is a secret world that is not to be started, but looked for on the other nodes, by its key.
	Sought bool
	// Handover is what an Unsaved world that has moved here starts from. The shell takes it.
	Handover *tick.Handover
	// State is the Handover of an Unsaved world that moves away, as JSON. The shell sets it before Ended.
	State []byte

	opened     bool
	shut       bool // it takes nothing more
	failed     bool // its players are as good as without a world, until its save in flight is through
	seats      map[tick.Seat]*seat
	outdated   map[string]bool // the players whose characters may have been written while it was being loaded
	journeys   []*journey      // that have not set off
	players    int             // reserved, present or in grace
	spectators int
	emptied    time.Time
	label      string
	away       int64      // the node that has it, if this one only stands in for it
	movesTo    int64      // the node that it goes to after its last save
	enquiries  []*enquiry // the travels from it that wait for another node's word, or behind one that does
}

func (w *World) count(spectators bool) *int {
	if spectators {
		return &w.spectators
	}
	return &w.players
}

func (d *Directory) vacate(w *World, spectator bool) {
	*w.count(spectator)--
	w.emptied = d.shell.Now()
}

func (d *Directory) isOpen(id tick.WorldID) bool { return d.worlds[id] != nil && !d.worlds[id].shut }

// outdate tells the worlds that are being loaded that what they have read of a character may be old. A later run of
// the world that wrote it is spared, since it reads only when that has ended.
func (d *Directory) outdate(s *seat, writer tick.WorldID) {
	for w := range d.opening {
		if w.ID != writer {
			w.outdated[s.player] = true
		}
	}
}

func isSecret(id tick.WorldID) bool { return rules.IsSecret(id.Key) }

// resolve turns what a game asked for into a world's name. A secret name is made here, or else is a running world's.
func (d *Directory) resolve(to tick.WorldID, j *journey, spectator bool) (tick.WorldID, *wire.Goodbye) {
	kind, err := d.rules.Kind(to.Kind)
	to.Key = cmp.Or(to.Key, "0")
	if err == nil {
		err = rules.CheckKey(to.Key)
	}
	if err != nil {
		return to, wire.NewGoodbye(wire.Denied, err.Error())
	}
	to.Kind = kind.Name
	j.seeks = false
	switch w := d.secret[to.Key]; {
	case !isSecret(to), j.forced && j.setback == "":
	case to.Key == tick.InvitePrefix && kind.Persistent:
		return to, wire.NewGoodbye(wire.Denied, "a Persistent world cannot be private")
	case to.Key == tick.InvitePrefix, to.Key == tick.MatchPrefix && j.matched != nil:
		to.Key, j.made = to.Key+d.shell.Secret()[:codeSize], d.carrier != nil
	case j.made:
	case (w == nil || w.shut) && d.carrier == nil, j.routed && !spectator && strings.HasPrefix(to.Key, tick.MatchPrefix):
		return to, noSuchWorld()
	case w == nil:
		j.seeks = true
	default:
		to, j.seeks = w.ID, w.shut || w.Sought
	}
	return to, nil
}

// Open returns a world, and starts it if it is not running. What is then sent to it is taken by a tick.
func (d *Directory) Open(id tick.WorldID) (*World, *wire.Goodbye) {
	before := d.worlds[id]
	kind, err := d.rules.Kind(id.Kind)
	switch {
	case d.stopping:
		return nil, ShuttingDown()
	case err != nil:
		return nil, wire.NewGoodbye(wire.Denied, err.Error())
	case before != nil && !before.shut:
		return before, nil
	case d.failures[id].count >= maxFailures:
		return nil, &wire.Goodbye{Code: wire.Crashed, Reason: "the world keeps failing, and has been stopped"}
	case d.running >= maxWorlds:
		return nil, wire.NewGoodbye(wire.Busy, fmt.Sprintf("the server has its most worlds, %d", maxWorlds))
	}
	w := &World{ID: id, Kind: kind, Follows: before, seats: map[tick.Seat]*seat{}, outdated: map[string]bool{}}
	d.worlds[id] = w
	if isSecret(id) {
		d.secret[id.Key] = w
	}
	d.running++
	d.opening[w] = true
	d.shell.Open(w)
	return w, nil
}

// Opened says that a world is loaded. Those whom it held are in it again, in their grace if they have no client.
func (d *Directory) Opened(w *World, held map[string]*tick.Character) {
	w.opened, w.emptied = true, d.shell.Now()
	waiting := slices.Clone(w.journeys)
	for _, player := range slices.SortedFunc(maps.Keys(held), func(a, b string) int {
		return cmp.Or(cmp.Compare(held[a].Entities[0].ID, held[b].Entities[0].ID), cmp.Compare(a, b))
	}) {
		d.adopt(w, player, held[player])
	}
	delete(d.opening, w)
	w.outdated = nil
	// Places were promised before it was known who was here.
	for _, j := range slices.Backward(waiting) {
		if most := w.Kind.MaxPlayers; !j.forced && most > 0 && w.players > most && len(j.seats) > 0 {
			d.rebook(j, d.cancel(j))
		}
	}
	for _, j := range waiting {
		d.setOff(j)
	}
}

func (d *Directory) adopt(w *World, player string, character *tick.Character) {
	standing := resume.Of(character)
	s := d.seats[player]
	switch {
	case w.shut, w.outdated[player]:
		return
	case s == nil:
		s = &seat{player: player, since: d.shell.Now(), recall: &resume.State{}}
		d.seats[s.player] = s
	case s.phase <= routing:
		s.turn++
	case s.phase == reserved && s.journey.origin == (tick.WorldID{}) && len(s.journey.seats) == 1:
		d.cancel(s.journey)
	default:
		return
	}
	d.remember(s, standing)
	s.character, s.wish, s.home, s.back = character, standing.Wish, standing.Home(), tick.WorldID{}
	s.entered, s.spectator = true, false
	s.account = cmp.Or(s.account, character.Account)
	d.seatAlone(s, &journey{forced: true, held: true}, w.ID)
}

// Shut says that a world will have no further tick. It reports whether that failure, if it is one, was one too many.
func (d *Directory) Shut(w *World, failed bool) (stopped bool) {
	w.shut, w.failed = true, failed
	if failed {
		for _, s := range w.seats {
			if s.link != nil {
				s.since = d.shell.Now()
			}
		}
		d.failures[w.ID] = failures{d.failures[w.ID].count + 1, d.shell.Now()}
	}
	return d.failures[w.ID].count >= maxFailures
}

// Condemn stops a world that has just failed, without waiting for it to fail again.
func (d *Directory) Condemn(w *World) { d.failures[w.ID] = failures{maxFailures, d.shell.Now()} }

// Stopped lists the worlds that have failed too often to be opened, in no order.
func (d *Directory) Stopped() (ids []tick.WorldID) {
	for id, f := range d.failures {
		if f.count >= maxFailures && d.worlds[id] == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// Forgive lets a world that has been stopped be opened again, and reports whether it was stopped.
func (d *Directory) Forgive(id tick.WorldID) bool {
	stopped := d.failures[id].count >= maxFailures
	if stopped {
		delete(d.failures, id)
	}
	return stopped
}

func (d *Directory) sweepWorlds(now time.Time) {
	for _, w := range d.worlds {
		// Its door is shut before it is stopped, so that nobody is seated in a world on its way out.
		if w.opened && !w.shut && !w.Kept && w.players+w.spectators == 0 && now.Sub(w.emptied) >= w.Kind.Linger {
			w.shut = true
			w.Inbox.SetIdle()
			w.Inbox.Stop()
		}
	}
	maps.DeleteFunc(d.failures, func(_ tick.WorldID, f failures) bool { return now.Sub(f.last) >= failureMemory })
}

// Listing is an open world that has a label.
type Listing struct {
	Kind       string `json:"kind"`
	Key        string `json:"key"`
	Invitation string `json:"invitation,omitempty"`
	Label      string `json:"label"`
	Players    int    `json:"players"`
	MaxPlayers int    `json:"maxPlayers,omitempty"`
}

// Listings returns the listed worlds, in no order.
func (d *Directory) Listings() []Listing {
	listings := []Listing{}
	for _, w := range d.worlds {
		code, private := strings.CutPrefix(w.ID.Key, tick.InvitePrefix)
		if w.label == "" || w.shut || private && !w.Kind.PublicInvitations {
			continue
		}
		listing := Listing{Kind: w.ID.Kind, Key: w.ID.Key, Label: w.label, Players: w.players, MaxPlayers: w.Kind.MaxPlayers}
		if private {
			listing.Invitation = code
		}
		listings = append(listings, listing)
	}
	return listings
}
