package room

import (
	"errors"
	"log/slog"
	"strconv"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/scheduler"
)

// The kinds of failure that end a world's run, beside a tick.Panic in OnStart or in the engine.
const (
	stuck          tick.FailureKind = "stuck"
	storeFailure   tick.FailureKind = "store"
	journalFailure tick.FailureKind = "journal" // The journal of an earlier run could not be replayed.
)

var failureMessages = map[tick.FailureKind]string{
	tick.Panic:   "game code panicked",
	tick.Mistake: "game code made a mistake",
	tick.Blocked: "game code is blocked",
}

// reportFailure logs a failure that a world has survived.
func (r *Room) reportFailure(f *tick.Failure) {
	if r.host.OnFailure != nil {
		r.host.OnFailure(r, f)
		return
	}
	site := r.siteOf(f)
	r.remember(f, site, f.StackText)
	level := slog.LevelError
	if f.Kind == tick.Mistake {
		level = slog.LevelWarn
	}
	args := append(r.describe(&f.Call), string(f.Kind), f.Text, "outcome", f.Outcome)
	if f.Stack != nil {
		args = append(args, "stack", lazyText(f.StackText))
	}
	r.host.Log.Limited(level, failureMessages[f.Kind], site, args...)
}

// siteOf returns a text that is the same for every failure that one fault in the code causes.
func (r *Room) siteOf(f *tick.Failure) string {
	const outcomeBytes, stackFrames = 24, 6
	outcome := f.Outcome[:min(len(f.Outcome), outcomeBytes)]
	site := r.Run.ID.Kind + " " + f.Code + " " + string(f.Kind) + " " + outcome
	for _, pc := range f.Stack[:min(len(f.Stack), stackFrames)] {
		site += " " + strconv.FormatUint(uint64(pc), 16)
	}
	return site
}

// reportEnd logs the failure that has ended the run.
func (r *Room) reportEnd() {
	f := tick.Failure{Kind: storeFailure, Text: r.failure.Error(), Outcome: "the world started again"}
	message := "world failed, and starts again"
	if r.stopped {
		message = "world failed three times, and is stopped"
		f.Outcome = "the world was stopped"
	}
	site, stack := r.Run.ID.Kind, ""
	if own, ok := errors.AsType[*scheduler.Failure](r.failure); ok {
		site += own.Site()
		stack = own.Stack
		f.Kind = tick.Panic
		if own.Stuck {
			f.Kind = stuck
		}
		if own.AtStart {
			message = "world failed in OnStart, and is stopped"
			f.Code = string(rules.OnStart)
		} else if own.Cause != nil {
			f.Call = *own.Cause
			f.Outcome += ", and that call is blocked"
		}
	}
	r.remember(&f, message+site, func() string { return stack })
	args := append(r.describe(&f.Call), "error", f.Text)
	if stack != "" {
		args = append(args, "stack", stack)
	}
	r.host.Log.Limited(slog.LevelError, message, site, args...)
}

// remember keeps a failure for the console and the metrics.
func (r *Room) remember(f *tick.Failure, site string, stack func() string) {
	r.host.failures.add(r.Run.ID.Kind, recentFailure{site: site, stack: stack, Failure: console.Failure{
		World:   r.Run.ID.String(),
		Kind:    f.Kind,
		Code:    f.Code,
		Player:  f.Player,
		Entity:  f.Entity,
		Text:    f.Text,
		Outcome: f.Outcome,
		Count:   1 + f.Repeats,
		Last:    r.host.Date().UnixMilli(),
	}})
}

// describe gives the attributes by which a line of the log names a call.
func (r *Room) describe(call *tick.Call) []any {
	args := []any{"world", r.Run.ID.String()}
	if call.Code != "" {
		args = append(args, "in", call.Code)
	}
	if call.Player != "" {
		args = append(args, "player", call.Player)
	}
	if call.Entity != 0 {
		args = append(args, "entity", call.Entity)
	}
	if call.Detail != "" {
		args = append(args, "about", call.Detail)
	}
	return args
}

// lazyText is worked out only for a line that is written.
type lazyText func() string

func (text lazyText) LogValue() slog.Value { return slog.StringValue(text()) }
