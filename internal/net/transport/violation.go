package transport

import (
	"fmt"

	"github.com/gobwas/ws"
)

// violation is a client's breach of the protocol. It is the cause given to the Receiver, and
// supplies the close frame for the client.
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
