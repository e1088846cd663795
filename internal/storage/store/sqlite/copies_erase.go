package sqlite

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// eraseFromCopies erases players from every copy. It does not hold up the store's writer.
func (s *Store) eraseFromCopies(players []string) error {
	// A world's save names this player only to ask for a scrub, and must not fail because of a copy.
	if slices.Equal(players, []string{tick.ErasedPlayer}) {
		return nil
	}
	s.erasingCopies.Lock()
	defer s.erasingCopies.Unlock()
	copies, err := s.copies()
	if err != nil {
		return err
	}
	for _, path := range copies {
		if err := eraseFromCopy(path, players); err != nil {
			// The cause is not wrapped, since damage to a copy is not damage to the store.
			return fmt.Errorf("cannot erase from the copy %s: %s; mend or delete that file, and erase again",
				path, err.Error())
		}
		size, err := fileSize(path)
		_, markerErr := os.Stat(markerPath(path))
		if err == nil && markerErr == nil && size <= maxLiveRewrite {
			scrubCopy(path)
		}
	}
	return nil
}

// eraseFromCopy deletes the players' rows, and takes them out of the parked posts. If that changes
// anything, it leaves a marker for scrubCopy.
func eraseFromCopy(path string, players []string) (err error) {
	c, err := connect(path, writeSettings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()
	return c.transact("BEGIN IMMEDIATE", func() error {
		for _, player := range players {
			if err := c.erase(player); err != nil {
				return err
			}
		}
		if err := c.eraseFromParked(players); err != nil {
			return err
		}
		changed, err := sqlstore.One(c, sqlstore.Scalar[int64], `SELECT total_changes()`)
		if err != nil || changed == 0 {
			return err
		}
		return markErased(path)
	})
}

// eraseFromParked does to the parked posts of a copy what the repository does to those of the store.
// It deletes those that the players sent, and those to them that have nobody to go back to. Any
// other post to them is its sender's, so it stays, without the player's id.
func (c *conn) eraseFromParked(players []string) error {
	columns := func(p *store.Post) []any { return []any{&p.ID, &p.From.Kind, &p.Data} }
	var deleted []string
	var kept []store.Post
	visit := func(post store.Post) error {
		envelope, err := codec.EnvelopeOf(post.Data)
		if err != nil {
			return fmt.Errorf("post %q: %w", post.ID, err)
		}
		toPlayer := slices.Contains(players, envelope.Addressee.Player)
		cannotGoBack := post.From.Kind == "" || envelope.Sender == tick.ErasedPlayer
		if slices.Contains(players, envelope.Sender) || toPlayer && cannotGoBack {
			deleted = append(deleted, post.ID)
		} else if toPlayer {
			envelope.Addressee.Player = tick.ErasedPlayer
			post.Data = codec.WithEnvelope(post.Data, envelope)
			kept = append(kept, post)
		}
		return nil
	}
	const query = `SELECT id, from_kind, data FROM posts WHERE to_player = $1`
	if err := sqlstore.Each(c, columns, visit, query, tick.Parked.Player); err != nil {
		return err
	}
	for _, id := range deleted {
		if err := c.exec(`DELETE FROM posts WHERE id = $1`, id); err != nil {
			return err
		}
	}
	for _, post := range kept {
		if err := c.exec(`UPDATE posts SET data = $1 WHERE id = $2`, post.Data, post.ID); err != nil {
			return err
		}
	}
	return nil
}

// scrubCopy rewrites a copy, for the reason that scrubber gives. If that fails, the marker stays,
// and the next erasure or start tries again.
func scrubCopy(path string) {
	c, err := connect(path, writeSettings)
	if err != nil {
		return
	}
	if errors.Join(c.exec("VACUUM"), c.close()) == nil {
		_ = os.Remove(markerPath(path))
	}
}
