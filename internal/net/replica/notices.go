package replica

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/net/wire"
)

// earlyNotice has come, but perhaps before the frame that shows what it is about.
type earlyNotice struct {
	Notice
	after uint64
}

func (r *Replica) queue(n wire.Notice, after uint64) error {
	switch {
	case n.Type < 0:
		code, reason, _ := strings.Cut(string(n.Body), " ")
		r.outbox.answered(n.Number)
		r.early = append(r.early, earlyNotice{Notice{Command: n.Number, Code: wire.Code(code), Reason: reason}, after})
	case n.Type >= len(r.types.messages):
		return errors.New("it holds a message that the schema lacks")
	case r.types.messages[n.Type] != nil:
		t := r.types.messages[n.Type]
		value := reflect.New(t.Go)
		if err := t.Decode(n.Body, value.UnsafePointer()); err != nil {
			return err
		}
		r.early = append(r.early, earlyNotice{Notice{From: n.Number, Value: value.Elem().Interface()}, after})
	}
	return nil
}

// release returns the notices whose frames have come, or all of them if those never will.
func (r *Replica) release(all bool) (due []Notice) {
	for _, n := range r.early {
		if !all && n.after > r.view.Tick {
			break
		}
		due = append(due, n.Notice)
	}
	r.early = slices.Delete(r.early, 0, len(due))
	return due
}
