package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	letterVersion = 1
	readsAtOnce   = 8
)

// letter is what one node must be sure to tell another. It goes through the registry, as JSON, in the transaction that
// passes on the seats and the world of which it speaks.
type letter struct {
	Version int             `json:"version"`
	Date    int64           `json:"date,omitempty"` // the sender's, in Unix milliseconds
	Parcel  *players.Parcel `json:"parcel,omitempty"`
	Open    tick.WorldID    `json:"open,omitzero"`  // a world that is to run
	Taken   tick.WorldID    `json:"taken,omitzero"` // a world that has come, and can be read
	// Yields says that a party is sent back because the world that it was for is coming after it.
	Yields bool `json:"yields,omitempty"`
}

func (l letter) encode(date time.Time) []byte {
	l.Version, l.Date = letterVersion, date.UnixMilli()
	text, _ := json.Marshal(l)
	return text
}

// opened is a letter with what the store has to add.
type opened struct {
	letter
	from       store.NodeID
	characters map[string]*tick.Character
	misfit     error // why this build cannot take the parcel
}

// send is called with the node's mu held, and so is done, which may be nil.
func (m *member) send(t *term, to store.NodeID, l letter, done func(store.Outcome)) {
	var names []store.ClaimKey
	eager := false
	if p := l.Parcel; p != nil {
		for _, traveller := range p.Travellers {
			names = append(names, cluster.Seat(traveller.Player))
		}
		if p.Moves {
			names, eager = append(names, store.ClaimKey{Kind: p.World.Kind, Key: p.World.Key}), p.Returned == ""
		}
	}
	t.claims.Send(to, eager, l.encode(m.node.date()), names, done)
	t.flush()
}

// Carry implements seat.Carrier.
func (m *member) Carry(parcel *players.Parcel, node int64, sockets []players.Socket) {
	t := m.term
	var mv *move
	if parcel.Moves && m.moves[parcel.World] != nil {
		mv = m.moves[parcel.World]
		mv.carried = true
	}
	if t.holdBack(parcel) {
		node, mv = int64(t.id), nil // the move is settled when the parcel comes back
	}
	m.send(t, store.NodeID(node), letter{Parcel: parcel}, func(outcome store.Outcome) {
		goodbye := wire.MovedTo(t.roster.URL(outcome.Node)) // with none they come back here, and wait for the node
		for _, socket := range sockets {
			socket.Close(goodbye)
		}
		if mv != nil {
			m.moved(t, mv, outcome.Node)
		}
	})
}

// read opens letters. It fails only if the term ends.
func (m *member) read(t *term, mail []store.Mail) (letters []opened, err error) {
	for _, item := range mail {
		l := opened{from: item.From, characters: map[string]*tick.Character{}}
		if item.Letter == nil {
			continue
		}
		err := json.Unmarshal(item.Letter, &l.letter)
		err = cmp.Or(err, l.Parcel.Check())
		if err != nil || l.Version != letterVersion {
			m.node.log.Limited(slog.LevelError, "a letter from another node cannot be read; its players will log in again", "", "node", item.From, "version", l.Version, "error", err)
			continue
		}
		if l.from == t.id && l.Parcel != nil {
			m.node.locked(func() { t.restore(l.Parcel) })
		}
		m.calendar.Hear(time.UnixMilli(l.Date))
		letters = append(letters, l)
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	fetch := func(l *opened, try func() error) {
		group.Go(func() error {
			err := retry(t.ctx, try, func(err error) bool { return !errors.Is(err, repository.ErrUnreadable) })
			if errors.Is(err, repository.ErrUnreadable) {
				mu.Lock()
				defer mu.Unlock()
				l.misfit, err = err, nil
			}
			return err
		})
	}
	for i := range letters {
		switch l := &letters[i]; {
		case l.Parcel == nil:
		case l.Parcel.Moves && l.Parcel.State == nil:
			fetch(l, func() error {
				return m.node.archive.Fits(t.ctx, m.Registry, store.ClaimKey{Kind: l.Parcel.World.Kind, Key: l.Parcel.World.Key})
			})
		default:
			if p := l.Parcel; p.Moves {
				fetch(l, func() (err error) {
					p.Handover, err = m.node.archive.DecodeHandover(t.ctx, p.World.Kind, p.State)
					return err
				})
			}
			for _, traveller := range l.Parcel.Travellers {
				if traveller.Spectator && l.Parcel.Moves { // whose character is not needed, and so need not fit
					continue
				}
				fetch(l, func() error {
					character, err := m.node.archive.Character(t.ctx, traveller.Player)
					mu.Lock()
					defer mu.Unlock()
					l.characters[traveller.Player] = character
					return err
				})
			}
		}
	}
	return letters, group.Wait()
}

// act does what a letter asks, but for Open. The node's mu is held.
func (m *member) act(t *term, l opened) {
	p := l.Parcel
	switch {
	case p == nil:
		m.settleMove(l.Taken, nil)
	case l.misfit != nil && m.yield(t, l):
	case l.misfit != nil && p.Returned == "":
		m.node.log.Limited(slog.LevelWarn, "this build cannot read what another node has sent, and sends it back", "", "world", p.World.String(), "error", l.misfit)
		p.Returned = "that world's server is being updated"
		if p.Moves {
			p.Returned = l.misfit.Error()
		}
		m.send(t, l.from, l.letter, nil)
	case l.misfit != nil: // its sender has gone; the claims are released in time, and the clients log in again
		m.node.log.Limited(slog.LevelError, "this build cannot read what no other node would take", "", "world", p.World.String(), "error", l.misfit)
	default:
		if l.Yields {
			m.pulled[p.Run] = true
		}
		m.node.directory.Arrive(p, l.characters)
		if w := m.node.directory.Running(p.World); p.Moves && w != nil && !w.Kind.Unsaved {
			roomOf(w).summoned = true // its players may not ask again, should it fail to load
		}
		if p.Moves && p.Returned == "" {
			m.send(t, l.from, letter{Taken: p.World}, nil)
		} else if p.Moves && l.from == t.id {
			m.settleMove(p.World, refusedBy{errors.New(p.Returned)})
		} else if p.Moves {
			m.settleMove(p.World, refusedBy{fmt.Errorf("node %d would not take it: %s", l.from, p.Returned)})
		}
	}
}

// open summons the world that a letter names, if it names one.
func (m *member) open(to tick.WorldID) {
	if to.Kind != "" {
		m.node.summon(worldID(to))
	}
}
