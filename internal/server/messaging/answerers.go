package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

var errNotAnswered = errors.New("the request could not be answered; the server's log says why")

// Answerer is game code that answers worlds' requests of one type. Its fields are hidden, since
// orrery.Answerer shares them.
type Answerer struct {
	request, reply reflect.Type
	call           func(ctx context.Context, from tick.WorldID, request any) (reply any, err error)
}

// NewAnswerer makes an answerer whose call takes and returns pointers.
func NewAnswerer(request, reply reflect.Type, call func(context.Context, tick.WorldID, any) (any, error)) Answerer {
	return Answerer{request, reply, call}
}

// CheckAnswerers reports the first answerer that could never be called.
func CheckAnswerers(game *rules.Game, answerers []Answerer) error {
	seen := map[reflect.Type]bool{}
	for i, a := range answerers {
		if a.call == nil {
			return fmt.Errorf("answerer %d has no function; make it with orrery.Answer", i)
		}
		if seen[a.request] {
			return fmt.Errorf("the request %v has two answerers; remove one", a.request)
		}
		seen[a.request] = true
		err := errors.Join(game.Declares(rules.Event, a.request), game.Declares(rules.Event, a.reply))
		if err != nil {
			return fmt.Errorf("answerer %d: %w", i, err)
		}
	}
	return nil
}

// Answer implements Outside. Each request has a goroutine of its own.
func (p *Program) Answer(from tick.WorldID, request any, timeout time.Duration, done func(any, error)) {
	go func() {
		ctx, cancel := context.WithTimeout(p.env.Serving, timeout)
		defer cancel()
		var reply any
		err := errNotAnswered // This stays if the answerer calls runtime.Goexit.
		defer func() { done(reply, cmp.Or(ctx.Err(), err)) }()
		reply, err = p.callAnswerer(ctx, from, request)
	}()
}

func (p *Program) callAnswerer(ctx context.Context, from tick.WorldID, request any) (reply any, err error) {
	goType := reflect.TypeOf(request).Elem()
	i := slices.IndexFunc(p.answerers, func(a Answerer) bool { return a.request == goType })
	if i < 0 {
		return nil, fmt.Errorf("nothing answers a %v; add an orrery.Answer to Options.Answerers", goType)
	}
	defer func() {
		if cause := recover(); cause != nil {
			p.env.Log.Limited(slog.LevelError, "answerer panicked", goType.String(),
				"request", goType.String(), "panic", cause, "stack", string(debug.Stack()))
			err = errNotAnswered
		}
	}()
	return p.answerers[i].call(ctx, from, request)
}
