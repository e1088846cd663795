package store

import "errors"

// Ban keeps a player out, even after their character is erased. The store keeps an expired ban
// until it is lifted or replaced.
type Ban struct {
	Player, Reason string
	// Since and Until are Unix milliseconds. Until is 0 if the ban never expires.
	Since, Until int64
}

// Check refuses a ban with no player, since an empty Player means that there is no ban.
func (b Ban) Check() error {
	if b.Player == "" {
		return errors.New("a ban needs a player")
	}
	return nil
}

// Holds reports whether the ban is in force at a time in Unix milliseconds. The zero Ban never is.
func (b Ban) Holds(now int64) bool { return b.Player != "" && (b.Until == 0 || now < b.Until) }
