package tick

import (
	"fmt"
	"runtime"
	"strings"
)

// Call names one run of a system or a handler, in terms that still hold after its world has gone back to a save.
// The fields after Code are zero where they do not apply.
type Call struct {
	Code   string // The system or the handler, as in OnCommand[rules.Trade].
	Player string // The player on whose behalf it runs.
	Entity uint64 // The entity of a timer, or the one that a system was visiting, unless that is a player's.
	Timer  int64
	Detail string // The id of a stored post, or a sector.
}

// Failure is a fault of game code that the world has outlived.
type Failure struct {
	Call
	Kind    FailureKind
	Text    string    // The panic's value, or what the mistake was. It may hold a player's text.
	Stack   []uintptr // As from runtime.Callers, or nil if no game code was running.
	Outcome string    // What the world did about it.
	Repeats int       // How many more of this kind the same code had in the tick, beyond those that are reported.
}

// FailureKind is how game code failed, by the word that the log, the metrics and the console use.
type FailureKind string

// The kinds of failure.
const (
	Panic   FailureKind = "panic"
	Mistake FailureKind = "mistake" // A call of the engine that could not be carried out.
	Blocked FailureKind = "blocked" // The code was not run, because the same call has run away before.
)

// StackText writes a failure's stack as Go does, from the panic or the mistake down to the start of the tick.
func (f *Failure) StackText() string {
	var text strings.Builder
	frames := runtime.CallersFrames(f.Stack)
	for more := len(f.Stack) > 0; more; {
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

// String gives all that is known of a failure, for a test or a replay. It quotes the text, which may be a player's.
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
