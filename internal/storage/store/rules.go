package store

import (
	"bytes"
	"errors"
	"fmt"
)

// Check compares a change with the stored world, whose Serial is 0 if there is none. It returns a
// conflict, or reports whether the change is a retry of one that was already applied.
func (c *WorldChange) Check(stored WorldRecord) (retry bool, err error) {
	switch {
	case c.Serial == stored.Serial+1:
		return false, nil
	case stored.Serial > 0 && c.Serial == stored.Serial && bytes.Equal(c.Header, stored.Header):
		return true, nil
	case stored.Serial == 0 && c.Delete && c.Serial > 1:
		return true, nil
	}
	return false, c.Conflict(stored.Serial)
}

// Conflict is the error for a change whose Serial does not follow the stored one.
func (c *WorldChange) Conflict(stored int64) error {
	return fmt.Errorf("world %s: save %d does not follow save %d: %w", c.Name, c.Serial, stored, ErrConflict)
}

// Conflict is the error for a character whose Version or KeptPieces does not follow the stored one.
func (c Character) Conflict() error {
	return fmt.Errorf("character %q: version %d does not follow the stored one: %w",
		c.Player, c.Version, ErrConflict)
}

// Check refuses a link with an empty id, since an empty id means that there is no link.
func (l AccountLink) Check() error {
	if l.Account == "" || l.Player == "" {
		return errors.New("a link needs both an account and a player")
	}
	return nil
}

// Conflict is the error for a link whose account or player is linked to another.
func (l AccountLink) Conflict() error {
	return fmt.Errorf("%q or %q is linked to another: %w", l.Account, l.Player, ErrConflict)
}
