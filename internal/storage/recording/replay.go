package recording

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
)

// ErrDiffers is in the error of a tick that ran to its end, but left another state than the
// recorded one.
var ErrDiffers = errors.New("differs from the recording")

// Replay runs a recording again, a tick at a time.
type Replay struct {
	World *world.World
	// Start is the tick that the recording starts after, and Tick the last one that has run to its
	// end.
	Start, Tick uint64
	// Inbox is the inbox of the last tick that was started.
	Inbox tick.In
	// Failures are the failures of game code in the last tick that ran to its end.
	Failures []tick.Failure

	rules    *rules.Game
	scanner  *scanner
	codec    *codec.Codec
	checker  *checker
	note     func(string)
	left     map[string]tick.HeldCharacter // These are the characters that have left, by player.
	finished bool
	journal  *journalPlayer // It is nil unless the recording is a journal.

	// These two were recorded for the tick that is being played.
	recordedFailures int
	accounts         accounts
}

// NewReplay reads a recording's header and makes its world. note is called with each warning that
// does not stop the replay. Errors and warnings call the recording "it", so they should be printed
// after its name.
func NewReplay(compiled *rules.Game, from io.Reader, note func(string)) (*Replay, error) {
	s, h, err := readHeader(from)
	if errors.Is(err, errTruncated) {
		return nil, errors.New("it is cut short before its first tick, so there is nothing to play")
	}
	if err != nil {
		return nil, err
	}
	if h.Game != compiled.Name {
		return nil, fmt.Errorf("it is a recording of the game %q, and this is %q", h.Game, compiled.Name)
	}
	r := &Replay{
		rules:   compiled,
		scanner: s,
		codec:   codec.NewCodec(&compiled.Catalogue, h.Shapes),
		checker: newChecker(compiled, h),
		note:    note,
		left:    map[string]tick.HeldCharacter{},
	}
	if h.Build != thisBuild() {
		note(fmt.Sprintf("it was recorded by another build, %q; this one is %q", h.Build, thisBuild()))
	}
	config, err := h.config(compiled, r.codec)
	if err != nil {
		return nil, err
	}
	if err := h.addCheckpoint(&config, r.codec); err != nil {
		note(fmt.Sprintf("it starts from a checkpoint that this build cannot use, so its save is used: %v", err))
	}
	if h.Origin != nil {
		if config.Checkpoint == nil {
			return nil, errors.New("it is a journal, and has no save to start from")
		}
		r.journal = &journalPlayer{checked: h.Origin.Types == TypesHash(compiled)}
		r.checker.skipped = nil
		if !r.journal.checked {
			note("its hashes are not checked, since this build has other types")
		}
	}
	if h.Map != config.Kind.MapHash {
		note("it was recorded with another map")
	}
	if len(r.checker.skipped) > 0 {
		note(fmt.Sprintf("these parts are not checked, "+
			"since they are new, gone or have other fields in this build: %q", r.checker.skipped))
	}
	config.Listened = func(reflect.Type) bool { return false }
	if err := catchPanic(func() { r.World = world.New(compiled, config) }); err != nil {
		return nil, fmt.Errorf("making its world %w", err)
	}
	r.Start = r.World.Tick()
	r.Tick = r.Start
	return r, nil
}

func readHeader(from io.Reader) (*scanner, *header, error) {
	s, err := newScanner(from)
	if err != nil {
		return nil, nil, err
	}
	recordType, body, err := s.scan()
	if err != nil {
		return nil, nil, err
	}
	if recordType != headerRecord {
		return nil, nil, s.damaged("is out of place")
	}
	h := &header{}
	return s, h, s.decode(body, h)
}

// Offset is how many bytes of the recording have been played.
func (r *Replay) Offset() int64 { return r.scanner.next }

// Step runs and checks the next tick, or returns io.EOF if there is none. No call may follow an
// error.
func (r *Replay) Step() error {
	if r.finished {
		return io.EOF
	}
	if r.journal != nil {
		return r.stepJournal()
	}
	var packed inbox
	if err := r.read(inboxRecord, &packed); err != nil {
		return err
	}
	if r.finished {
		return io.EOF
	}
	in, err := packed.unpack(r.codec, &r.rules.Manifest)
	if err != nil {
		return fmt.Errorf("the inbox of tick %d: %w", r.Tick+1, err)
	}
	// The hashes are read before the tick runs. If the recorded tick got stuck, the user is then
	// told so before it gets stuck again.
	var changes []hashChange
	r.recordedFailures = 0
	r.accounts = accounts{}
	if err := r.read(hashesRecord, &changes); err != nil {
		return err
	}
	if !r.checker.apply(changes) {
		return r.scanner.damaged("has the hash of an unknown part")
	}
	r.accounts.unpack(&in)
	return r.run(in)
}

// runUnchecked runs a tick, and returns its hashes.
func (r *Replay) runUnchecked(in tick.In) (hashes []uint64, err error) {
	var out tick.Out
	r.Inbox = in
	err = catchPanic(func() {
		out = r.World.Step(in)
		hashes = r.World.Hashes()
	})
	if err != nil {
		return nil, fmt.Errorf("tick %d %w", r.Tick+1, err)
	}
	r.Tick++
	r.Failures = out.Failures
	if out.Save != nil {
		for _, held := range out.Save.Characters {
			if held.Leaving {
				r.left[held.Player] = held
			}
		}
	}
	return hashes, nil
}

func (r *Replay) run(in tick.In) error {
	hashes, err := r.runUnchecked(in)
	if err != nil {
		return err
	}
	if r.finished {
		r.note(fmt.Sprintf("tick %d ran to its end here, but has no hashes to be checked against", r.Tick))
		return nil
	}
	parts := r.checker.differing(hashes)
	if parts == "" {
		return nil
	}
	if countFailures(r.Failures) >= r.recordedFailures {
		return fmt.Errorf("tick %d %w in: %s", r.Tick, ErrDiffers, parts)
	}
	r.finished = true
	r.note(fmt.Sprintf("game code failed in the recorded tick %d and no longer does, "+
		"so the replay ends there", r.Tick))
	return nil
}

// read decodes the next record of the wanted type. Before the hashes, it also reads the tick's
// optional records. If the recording ends instead, it sets finished.
func (r *Replay) read(want byte, into any) error {
	recordType, body, err := r.scanner.scan()
	moment := func() string {
		if want == hashesRecord {
			return fmt.Sprintf("in tick %d", r.Tick+1)
		}
		return fmt.Sprintf("after tick %d", r.Tick)
	}
	switch {
	case errors.Is(err, errTruncated):
		r.finished = true
		r.note("it is cut short " + moment() + ": its server crashed, or is still writing it")
		return nil
	case err != nil:
		return fmt.Errorf("%w, %s", err, moment())
	case recordType == want:
		return r.scanner.decode(body, into)
	case recordType == failuresRecord && want == hashesRecord && r.recordedFailures == 0:
		if err := r.scanner.decode(body, &r.recordedFailures); err != nil || r.recordedFailures < 1 {
			return r.scanner.damaged("cannot be decoded")
		}
		return r.read(want, into)
	case recordType == accountsRecord && want == hashesRecord && r.accounts.isEmpty():
		if err := r.scanner.decode(body, &r.accounts); err != nil || r.accounts.isEmpty() {
			return r.scanner.damaged("cannot be decoded")
		}
		return r.read(want, into)
	case recordType != endRecord:
		return r.scanner.damaged("is out of place")
	}
	var mark endMark
	r.finished = true
	err = r.scanner.decode(body, &mark)
	if mark.Failure != "" {
		r.note(fmt.Sprintf("the recorded world failed %s: %q", moment(), mark.Failure))
	} else if mark.Stopped != "" {
		r.note(fmt.Sprintf("recording stopped %s, and the world went on: %q", moment(), mark.Stopped))
	}
	return err
}

// Contents returns what World.Contents does, and adds the characters of players who have left, as
// they were saved when they left.
func (r *Replay) Contents() (entities []tick.Entity, characters []tick.HeldCharacter) {
	entities, characters = r.World.Contents()
	absent := maps.Clone(r.left)
	for _, present := range characters {
		delete(absent, present.Player)
	}
	return entities, slices.AppendSeq(characters, maps.Values(absent))
}

// catchPanic runs work, and returns its panic as an error. The panic's text is quoted, since a
// player may have chosen it.
func catchPanic(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panicked: %q\n\n%s", fmt.Sprint(cause), debug.Stack())
		}
	}()
	work()
	return nil
}
