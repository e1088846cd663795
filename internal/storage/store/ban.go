package store

import "errors"

// Ban keeps a player out. It outlasts their character. The store keeps one that has run out until it is lifted or replaced.
type Ban struct {
	Player, Reason string
	Since, Until   int64 // Unix milliseconds; Until is 0 if it never runs out
}

// Check refuses a ban that would read as none.
func (b Ban) Check() error {
	if b.Player == "" {
		return errors.New("a ban needs a player")
	}
	return nil
}

// Holds reports whether the ban is one, and has not run out at a time in Unix milliseconds.
func (b Ban) Holds(now int64) bool { return b.Player != "" && (b.Until == 0 || now < b.Until) }
