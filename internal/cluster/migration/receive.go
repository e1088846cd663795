package migration

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

// readsAtOnce is how many characters or worlds are read at once for a node's mail.
const readsAtOnce = 8

// received is a letter with what the store has to add to it.
type received struct {
	Letter
	from store.NodeID

	mu         sync.Mutex // It guards the rest while they are being read.
	characters map[string]*tick.Character
	mismatch   error // Why this build cannot take the hand-off.
}

// ReadMail is a placement.MailReader.
func (m *Migrator) ReadMail(e *placement.Epoch, mail []store.Mail) (act, afterwards func(), err error) {
	var letters []*received
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for _, item := range mail {
		letter := m.decode(e, item)
		if letter == nil {
			continue
		}
		letters = append(letters, letter)
		for _, read := range m.readsFor(e.Context, letter) {
			reads.Go(func() error { return letter.read(e.Context, read) })
		}
	}
	act = func() {
		for _, letter := range letters {
			m.act(e, letter)
		}
	}
	afterwards = func() {
		for _, letter := range letters {
			if letter.Open.Kind != "" {
				m.Router.OpenForPosts(letter.Open)
			}
		}
	}
	return act, afterwards, reads.Wait()
}

// decode returns nil for mail that is no letter, or cannot be read.
func (m *Migrator) decode(e *placement.Epoch, item store.Mail) *received {
	if item.Letter == nil {
		return nil
	}
	letter := &received{from: item.From, characters: map[string]*tick.Character{}}
	err := json.Unmarshal(item.Letter, &letter.Letter)
	if err := cmp.Or(err, letter.HandOff.Check()); err != nil || letter.Version != letterVersion {
		m.Log.Limited(slog.LevelError, "a letter from another node cannot be read; its players will log in again", "",
			"node", item.From, "version", letter.Version, "error", err)
		return nil
	}
	if letter.from == e.ID && letter.HandOff != nil {
		m.Directory.Do(func() { m.restoreHeldBack(letter.HandOff) })
	}
	m.calendar.Hear(time.UnixMilli(letter.Date))
	return letter
}

// readsFor returns the reads of the store that a letter needs, which may run in parallel.
func (m *Migrator) readsFor(ctx context.Context, letter *received) (reads []func() error) {
	h := letter.HandOff
	switch {
	case h == nil:
		return nil
	case h.Moves && h.Encoded == nil:
		// A saved world reads its own characters as it opens.
		return append(reads, func() error { return m.Repository.Fits(ctx, m.registry, h.World) })
	case h.Moves:
		reads = append(reads, func() (err error) {
			h.Handover, err = m.Repository.DecodeHandover(ctx, h.World.Kind, h.Encoded)
			return err
		})
	}
	for _, seat := range h.Seats {
		if seat.Spectator && h.Moves {
			continue // Their character is not needed, and so need not fit this build.
		}
		reads = append(reads, func() error {
			character, err := m.Repository.Character(ctx, seat.Player)
			letter.mu.Lock()
			defer letter.mu.Unlock()
			letter.characters[seat.Player] = character
			return err
		})
	}
	return reads
}

// read tries a read until it succeeds, or shows that this build cannot take the letter.
func (l *received) read(ctx context.Context, try func() error) error {
	isStoresFault := func(err error) bool { return !errors.Is(err, repository.ErrUnreadable) }
	err := wait.Retry(ctx, try, isStoresFault)
	if isStoresFault(err) {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mismatch = err
	return nil
}

// act does what a letter asks, but for Open. The directory's lock is held.
func (m *Migrator) act(e *placement.Epoch, letter *received) {
	switch {
	case letter.HandOff == nil:
		m.settleMove(letter.Taken, nil)
	case letter.mismatch == nil:
		m.accept(e, letter)
	case !m.sendWorldToParty(e, letter):
		m.reject(e, letter)
	}
}

func (m *Migrator) accept(e *placement.Epoch, letter *received) {
	h := letter.HandOff
	if letter.WorldFollows {
		m.pulled[h.Destination] = true
	}
	m.Directory.Receive(h, letter.characters)
	if !h.Moves {
		return
	}
	if r := m.Rooms.Latest(h.World); r != nil && !r.Run.Kind.Unsaved {
		r.NeededByStore = true // Its players may not ask for it again, should it fail to load.
	}
	switch {
	case h.Returned == "":
		m.send(e, letter.from, Letter{Taken: h.World}, nil)
	case letter.from == e.ID:
		m.settleMove(h.World, refusal{errors.New(h.Returned)})
	default:
		m.settleMove(h.World, refusal{fmt.Errorf("node %d would not take it: %s", letter.from, h.Returned)})
	}
}

// reject sends back a hand-off that this build cannot read.
func (m *Migrator) reject(e *placement.Epoch, letter *received) {
	h := letter.HandOff
	about := []any{"world", h.World.String(), "error", letter.mismatch}
	if h.Returned != "" {
		// Its sender has gone. The claims are released in time, and the clients log in again.
		m.Log.Limited(slog.LevelError, "this build cannot read what no other node would take", "", about...)
		return
	}
	m.Log.Limited(slog.LevelWarn, "this build cannot read what another node has sent, and sends it back", "", about...)
	h.Returned = "that world's server is being updated"
	if h.Moves {
		h.Returned = letter.mismatch.Error()
	}
	m.send(e, letter.from, letter.Letter, nil)
}
