package replica

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/net/wire"
)

// heldMessage has come, but perhaps before the frame that shows what it is about.
type heldMessage struct {
	ReliableMessage
	after uint64
}

func (r *Replica) holdMessage(n wire.ReliableMessage, after uint64) error {
	switch {
	case n.Type < 0:
		code, reason, _ := strings.Cut(string(n.Body), " ")
		r.outbox.answered(n.Number)
		r.heldMessages = append(r.heldMessages, heldMessage{ReliableMessage{Command: n.Number, Code: wire.Code(code), Reason: reason}, after})
	case n.Type >= len(r.types.messages):
		return errors.New("it holds a message that the schema lacks")
	case r.types.messages[n.Type] != nil:
		t := r.types.messages[n.Type]
		value := reflect.New(t.Go)
		if err := t.Decode(n.Body, value.UnsafePointer()); err != nil {
			return err
		}
		r.heldMessages = append(r.heldMessages, heldMessage{ReliableMessage{From: n.Number, Value: value.Elem().Interface()}, after})
	}
	return nil
}

// releaseMessages returns the notices whose frames have come, or all of them if those never will.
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
