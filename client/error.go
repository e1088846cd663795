package client

import (
	"errors"

	"github.com/orrery/orrery/internal/net/wire"
)

// ErrClosed is what [Client.Err] returns after [Client.Close].
var ErrClosed = errors.New("the client was closed")

// Error says why a command failed or a connection ended.
type Error struct {
	// Code identifies the failure. These are the commonest:
	//
	//   - "rejected": the command's handler returned an error.
	//   - "left": the player had left the world that the command was for.
	//   - "rolledBack" or "lost": the command may or may not have been carried out.
	//   - "reload": the server's types differ from the client's.
	//
	// docs/reference/protocol.md lists the others, such as "full" and "kicked".
	Code string
	// Reason describes the failure to a person.
	Reason string
	// Retry says whether it may help to connect again or, for a command, to send it again.
	Retry bool
}

// Error returns the reason.
func (e *Error) Error() string { return e.Reason }

func commandError(code wire.Code, reason string) *Error {
	return &Error{
		Code:   string(code),
		Reason: reason,
		Retry:  code == wire.Busy || code == wire.Flood,
	}
}
