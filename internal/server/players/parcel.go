package players

import (
	"encoding/json"
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// followTime is how long a client that has been sent to this node counts as connected before it is.
const followTime = 5 * time.Second

// Parcel is seats on their way to another node: a party on a journey, or all who are in a world that moves. Their
// characters are in the store. It goes as JSON, between builds that may differ.
type Parcel struct {
	World      tick.WorldID `json:"world"`
	Travellers []Traveller  `json:"travellers,omitempty"`
	// State is an Unsaved world that moves, with its characters as they are there. The receiver's shell reads it into Handover.
	State    json.RawMessage `json:"state,omitempty"`
	Handover *tick.Handover  `json:"-"`
	// Moves says that the world itself comes. The fields after it are a journey's.
	Moves   bool         `json:"moves,omitempty"`
	Run     tick.WorldID `json:"run,omitzero"`    // World, or the copy of it
	Again   bool         `json:"again,omitempty"` // it has been to a build that could not read it, and that gave up the world
	Copy    int          `json:"copy,omitempty"`
	Origin  tick.WorldID `json:"origin,omitzero"`
	Forced  bool         `json:"forced,omitempty"`
	Routed  bool         `json:"routed,omitempty"`
	Held    bool         `json:"held,omitempty"`
	Made    bool         `json:"made,omitempty"`
	Size    int          `json:"size,omitempty"`
	Setback string       `json:"setback,omitempty"`
	// Returned is why the node that it was sent to could not take it.
	Returned string `json:"returned,omitempty"`
}

// Traveller is a seat in a parcel.
type Traveller struct {
	Player    string            `json:"player"`
	Account   string            `json:"account,omitempty"`
	Client    uint64            `json:"client,omitempty"` // the session number of a client that has been sent after it
	Session   string            `json:"session,omitempty"`
	Stranger  bool              `json:"stranger,omitempty"` // its character has yet to say how far its client had got
	Away      time.Duration     `json:"away,omitempty"`
	Quit      bool              `json:"quit,omitempty"`
	Entered   bool              `json:"entered,omitempty"`
	Spectator bool              `json:"spectator,omitempty"`
	Wish      uint64            `json:"wish,omitempty"`
	Home      tick.WorldID      `json:"home,omitzero"`
	Params    map[string]string `json:"params,omitempty"` // with the next two, of the last login
	Watches   bool              `json:"watches,omitempty"`
	Wants     uint64            `json:"wants,omitempty"`
	Match     *tick.Match       `json:"match,omitempty"`
	Origin    tick.WorldID      `json:"origin,omitzero"` // of one who was matched
}

// expected is a client that is on its way from another node.
type expected struct {
	client  uint64 // 0 if none is
	until   time.Time
	goodbye *wire.Goodbye // if its seat has ended meanwhile
}

// pack takes a seat that is in no world out of the directory. Its client hears nothing more, and is the carrier's to send on.
func (d *Directory) pack(s *seat, p *Parcel, sockets *[]Socket) *Traveller {
	t := Traveller{
		Player: s.player, Client: s.expected.client, Stranger: s.recall != nil, Quit: s.quit, Entered: s.entered, Spectator: s.spectator,
		Account: s.account, Wish: s.wish, Home: s.home, Params: s.login.params, Watches: s.login.spectator, Wants: s.login.wish,
	}
	if s.link != nil {
		t.Client, *sockets = s.client(), append(*sockets, s.link.Socket)
		d.detach(s, nil)
	} else {
		t.Away = d.shell.Now().Sub(s.since)
	}
	t.Session = s.session.writeDown(d.rules.Manifest.Messages)
	s.phase, s.journey, s.ticket = locked, nil, nil
	s.turn++
	delete(d.seats, s.player)
	p.Travellers = append(p.Travellers, t)
	return &p.Travellers[len(p.Travellers)-1]
}

func (d *Directory) unpack(t Traveller, character *tick.Character) *seat {
	now := d.shell.Now()
	s := &seat{
		player: t.Player, since: now.Add(-t.Away), quit: t.Quit, entered: t.Entered, spectator: t.Spectator, wish: t.Wish, home: t.Home,
		account: t.Account, login: login{t.Params, t.Watches, t.Wants}, expected: expected{client: t.Client, until: now.Add(followTime)},
	}
	s.session.pickUp(t.Session, d.rules.Manifest.Messages)
	if t.Stranger {
		s.recall = new(resume.Of(character))
	}
	if !s.spectator {
		s.character = character
	}
	d.seats[s.player] = s
	return s
}

// Arrive takes a parcel, with the characters of a party or an Unsaved world as the store has them. No seat in it may be
// here already.
func (d *Directory) Arrive(p *Parcel, characters map[string]*tick.Character) {
	if p.Moves {
		d.moveIn(p, characters)
		return
	}
	j := &journey{
		origin: p.Origin, skip: p.Copy, forced: p.Forced, routed: p.Routed, held: p.Held, made: p.Made, again: p.Again, setback: p.Setback,
		size: p.Size, since: d.shell.Now(), matched: map[*seat]matched{},
	}
	var party []*seat
	for _, t := range p.Travellers {
		s := d.unpack(t, characters[t.Player])
		s.phase, party = reserved, append(party, s)
		if t.Match != nil {
			j.matched[s] = matched{Match: *t.Match, origin: t.Origin}
		}
	}
	if len(j.matched) == 0 {
		j.matched = nil
	}
	j.wanted = p.World
	if p.Returned != "" {
		d.turnBack(j, party, wire.NewGoodbye(wire.Busy, p.Returned))
	} else {
		d.rebook(j, party)
	}
}

// moveIn opens a world that has come, as after a restart. It takes back the players whom it holds.
func (d *Directory) moveIn(p *Parcel, characters map[string]*tick.Character) {
	w, refusal := d.Open(p.World)
	if refusal == nil {
		w.Sought, w.Handover = false, p.Handover
	}
	seats := map[string]*seat{}
	for _, t := range p.Travellers {
		seats[t.Player] = d.unpack(t, characters[t.Player])
	}
	if refusal == nil && p.Handover != nil {
		for _, h := range p.Handover.Characters {
			if s := seats[h.Player]; s != nil {
				delete(seats, h.Player)
				d.carryIn(s, w, &h.Character)
			}
		}
	}
	for _, s := range sortedWhere(seats, func(*seat) bool { return true }) {
		if s.wish == s.login.wish {
			s.back = p.World
		}
		d.load(s)
	}
}

// carryIn puts a player back in an Unsaved world as they were there. Their seat keeps the character that they entered with.
func (d *Directory) carryIn(s *seat, w *World, character *tick.Character) {
	if s.recall != nil {
		*s.recall = resume.Of(character)
	}
	d.seatAlone(s, &journey{forced: true, held: true, carried: character}, w.ID)
}

// connected reports whether a world is to count a player as having a client. One that is only following from another
// node has not dropped.
func (s *seat) connected() bool {
	return s.link != nil || s.expected.client != 0 && s.expected.client == s.session.id
}

// stopExpecting starts the grace of a player whose client has not followed in time.
func (d *Directory) stopExpecting(s *seat, now time.Time) {
	if s.expected.client != 0 && !now.Before(s.expected.until) {
		s.expected, s.since = (expected{}), now
		if s.phase == present {
			d.tellWorld(s)
		}
	}
}

// keepGoodbye has a goodbye wait for a client that is still on its way.
func (d *Directory) keepGoodbye(s *seat, goodbye *wire.Goodbye) {
	s.expected.goodbye = goodbye
	if s.expected.client != 0 && goodbye != nil {
		d.farewells[s.player] = s.expected
	}
	s.expected = expected{}
}

// farewell returns the goodbye that waits for a client, or nil.
func (d *Directory) farewell(player string, hello *wire.Hello) *wire.Goodbye {
	kept, waits := d.farewells[player]
	delete(d.farewells, player)
	if waits && kept.client == hello.Session {
		return kept.goodbye
	}
	return nil
}
