package tick

import (
	"fmt"
	"runtime"
	"strings"
)

// Call identifies one run of a system or a handler, in terms that are still valid after its world
// has been restored from a save. The fields after Code are zero where they do not apply.
type Call struct {
	Code   string // The system or the handler, as in OnCommand[rules.Trade].
	Player string // The player on whose behalf it runs.
	Entity uint64 // The timer's entity, or the one that a system was visiting. It is never a player's.
	Timer  int64  // The id of the timer that fired.
	Detail string // The id of a stored post, or a sector.
}

// Failure describes a fault in game code that the world survived.
type Failure struct {
	Call
	Kind    FailureKind
	Text    string    // The panic's value, or what the mistake was. It may hold a player's text.
	Stack   []uintptr // The stack as runtime.Callers gives it, or nil if no game code was running.
	Outcome string    // What the world did about it.
	// The number of further failures of this kind and code in the tick that were not reported.
	Repeats int
	// Advisory says that the game may well be right, so this mistake fails no test.
	Advisory bool
}

// FailureKind says how game code failed. Its text appears in the log, the metrics and the console.
type FailureKind string

// The kinds of failure.
const (
	Panic   FailureKind = "panic"
	Mistake FailureKind = "mistake" // Game code made an engine call that could not be carried out.
	// The code was not run, because the same call got stuck or used up memory before.
	Blocked FailureKind = "blocked"
)

// StackText formats a failure's stack as Go does, from the panic or the mistake down to the start
// of the tick.
func (f *Failure) StackText() string {
	var text strings.Builder
	frames := runtime.CallersFrames(f.Stack)
	more := len(f.Stack) > 0
	for more {
		var frame runtime.Frame
		frame, more = frames.Next()
		if text.Len() == 0 && strings.HasPrefix(frame.Function, "runtime.") {
			continue // These only raise the panic.
		}
		fmt.Fprintf(&text, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
		if strings.HasSuffix(frame.Function, "world.(*World).Step") {
			break
		}
	}
	return text.String()
}

// String describes a failure in full, for a test or a replay. It quotes a panic's text, which may
// come from a player.
func (f *Failure) String() string {
	text := f.Text
	if f.Kind == Panic {
		text = fmt.Sprintf("panic: %q", f.Text)
	}
	if f.Code != "" {
		text = f.Code + ": " + text
	}
	if f.Player != "" {
		text += fmt.Sprintf(" (player %q)", f.Player)
	}
	return strings.TrimSpace(text + "; " + f.Outcome + "\n" + f.StackText())
}
