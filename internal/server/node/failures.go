package node

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/scheduler"
)

// maxRecentFailures is how many different failures the console can list.
const maxRecentFailures = 100

// The kinds of failure that end a world's run, beside a tick.Panic in OnStart or in the engine.
const stuck, storeFailure tick.FailureKind = "stuck", "store"

// failureLog counts the failures of game code, and keeps the latest of each for the console.
type failureLog struct {
	mu     sync.Mutex
	recent []recentFailure // The latest is last.
	counts map[metrics.CodeFailure]int
}

// recentFailure stands for all the failures at one site.
type recentFailure struct {
	console.Failure
	site  string
	stack func() string
}

func (l *failureLog) add(kind string, f recentFailure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[metrics.CodeFailure]int{}
	}
	if f.Code != "" || f.Kind == tick.Mistake {
		l.counts[metrics.CodeFailure{Kind: kind, Code: f.Code, Cause: string(f.Kind)}] += f.Count
	}
	if i := slices.IndexFunc(l.recent, func(other recentFailure) bool { return other.site == f.site }); i >= 0 {
		f.Count += l.recent[i].Count
		l.recent = slices.Delete(l.recent, i, i+1)
	} else if len(l.recent) == maxRecentFailures {
		l.recent = slices.Delete(l.recent, 0, 1)
	}
	l.recent = append(l.recent, f)
}

// list returns the latest first.
func (l *failureLog) list() (failures []console.Failure) {
	l.mu.Lock()
	recent := slices.Clone(l.recent)
	l.mu.Unlock()
	for _, f := range slices.Backward(recent) {
		f.Stack = f.stack()
		failures = append(failures, f.Failure)
	}
	return failures
}

func (l *failureLog) totals() map[metrics.CodeFailure]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.counts)
}

var failureMessages = map[tick.FailureKind]string{
	tick.Panic:   "game code panicked",
	tick.Mistake: "game code made a mistake",
	tick.Blocked: "game code is blocked",
}

// reportFailure logs a failure that a world has outlived.
func (r *room) reportFailure(f *tick.Failure) {
	site := r.id.Kind + " " + f.Code + " " + string(f.Kind) + " " + f.Outcome[:min(len(f.Outcome), 24)]
	for _, pc := range f.Stack[:min(len(f.Stack), 6)] {
		site += " " + strconv.FormatUint(uint64(pc), 16)
	}
	r.note(f, site, f.StackText)
	level := slog.LevelError
	if f.Kind == tick.Mistake {
		level = slog.LevelWarn
	}
	args := append(r.describe(&f.Call), string(f.Kind), f.Text, "outcome", f.Outcome)
	if f.Stack != nil {
		args = append(args, "stack", lazyText(f.StackText))
	}
	r.node.log.Limited(level, failureMessages[f.Kind], site, args...)
}

// reportEnd logs the failure that has ended a world's run.
func (r *room) reportEnd(err error) {
	f := tick.Failure{Kind: storeFailure, Text: err.Error(), Outcome: "the world went back to its last save"}
	message, site, stack := "world failed, and goes back to its last save", r.id.Kind, ""
	if r.stopped {
		message, f.Outcome = "world failed three times, and is stopped", "the world was stopped"
	}
	if own, ok := errors.AsType[*scheduler.Failure](err); ok {
		f.Kind, site, stack = tick.Panic, site+own.Site(), own.Stack
		if own.Stuck {
			f.Kind = stuck
		}
		if own.Cause != nil && !own.AtStart {
			f.Call = *own.Cause
			f.Outcome += ", and that call is blocked"
		}
		if own.AtStart {
			message, f.Code = "world failed in OnStart, and is stopped", string(rules.OnStart)
		}
	}
	r.note(&f, message+site, func() string { return stack })
	args := append(r.describe(&f.Call), "error", f.Text)
	if stack != "" {
		args = append(args, "stack", stack)
	}
	r.node.log.Limited(slog.LevelError, message, site, args...)
}

func (r *room) note(f *tick.Failure, site string, stack func() string) {
	r.node.failures.add(r.id.Kind, recentFailure{site: site, stack: stack, Failure: console.Failure{
		World: r.id.String(), Kind: f.Kind, Code: f.Code, Player: f.Player, Entity: f.Entity,
		Text: f.Text, Outcome: f.Outcome, Count: 1 + f.Repeats, Last: r.node.date().UnixMilli(),
	}})
}

// describe gives the attributes by which a line of the log names a call.
func (r *room) describe(call *tick.Call) []any {
	args := []any{"world", r.id.String()}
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
