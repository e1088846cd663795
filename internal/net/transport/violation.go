package transport

import (
	"fmt"

	"github.com/gobwas/ws"
)

// violation is a client's fault: both the cause for the Receiver and the close frame for the client.
type violation struct {
	status ws.StatusCode
	reason string
}

func (v *violation) Error() string { return fmt.Sprintf("%v: %s", v.Unwrap(), v.reason) }

func (v *violation) Unwrap() error {
	if v.status == ws.StatusMessageTooBig {
		return ErrTooLarge
	}
	return ErrProtocol
}
