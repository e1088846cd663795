package replica

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/net/wire"
)

// heldMessage is a reliable message that waits for the frame which shows what it is about.
type heldMessage struct {
	ReliableMessage
	after uint64 // The tick of that frame.
}

// holdMessage decodes a reliable message and holds it for releaseMessages. It drops a message whose
// type the client lacks.
func (r *Replica) holdMessage(m wire.ReliableMessage, after uint64) error {
	switch {
	case m.Type < 0:
		code, reason, _ := strings.Cut(string(m.Body), " ")
		r.outbox.answered(m.Number)
		result := ReliableMessage{Command: m.Number, Code: wire.Code(code), Reason: reason}
		if result.Code == "" {
			r.lastSucceeded = max(r.lastSucceeded, result.Command)
		}
		r.heldMessages = append(r.heldMessages, heldMessage{result, after})
	case m.Type >= len(r.types.messages):
		return errors.New("it holds a message that the schema lacks")
	case r.types.messages[m.Type] != nil:
		t := r.types.messages[m.Type]
		value := reflect.New(t.Go)
		if err := t.Decode(m.Body, value.UnsafePointer()); err != nil {
			return err
		}
		message := ReliableMessage{From: m.Number, Value: value.Elem().Interface()}
		r.heldMessages = append(r.heldMessages, heldMessage{message, after})
	}
	return nil
}

// releaseMessages returns the held messages whose frames have arrived. If all is set, it returns
// every one, because the missing frames will never come.
func (r *Replica) releaseMessages(all bool) (due []ReliableMessage) {
	for _, n := range r.heldMessages {
		if !all && n.after > r.view.Tick {
			break
		}
		due = append(due, n.ReliableMessage)
	}
	r.heldMessages = slices.Delete(r.heldMessages, 0, len(due))
	return due
}
