package client

import (
	"errors"

	"github.com/orrery/orrery/internal/net/wire"
)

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
	// Retry says whether trying again may help: connecting again or, for a command, sending it again.
	Retry bool
}

// Error returns the reason.
func (e *Error) Error() string { return e.Reason }

func commandError(code wire.Code, reason string) *Error {
	return &Error{Code: string(code), Reason: reason, Retry: code == wire.Busy || code == wire.Flood}
}
