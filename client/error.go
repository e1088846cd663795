package client

import "errors"

// ErrClosed is why a client ended if [Client.Close] ended it.
var ErrClosed = errors.New("the client was closed")

// Error says why a command failed or a connection ended.
type Error struct {
	// Code is "rejected" for a command whose handler returned an error, "left" for one whose world the player had
	// left, and "rolledBack" or "lost" for one that may or may not have been carried out. It is "reload" if the
	// server's types are not the client's. The protocol's page lists the others, such as "full" and "kicked".
	Code string
	// Reason is for people.
	Reason string
	// Retry says whether connecting again may help.
	Retry bool
}

// Error returns the reason.
func (e *Error) Error() string { return e.Reason }
