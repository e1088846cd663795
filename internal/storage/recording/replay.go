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

// ErrDiffers is in the error of a tick that ran to its end, but left another state than the recorded one.
var ErrDiffers = errors.New("differs from the recording")

// Replay runs a recording again, a tick at a time.
type Replay struct {
	World *world.World
	// Start is the tick that the recording starts after, and Tick the last one that has run to its end.
	Start, Tick uint64
	// Inbox is what the last tick that was begun was given.
	Inbox tick.In
	// Failures are those of game code in the last tick that ran to its end.
	Failures []tick.Failure

	rules   *rules.Game
	scanner *scanner
	codec   *codec.Codec
	checker *checker
	note    func(string)
	left    map[string]tick.HeldCharacter // by player
	over    bool

	recordedFailures int      // in the tick that is being played
	accounts         accounts // Those of that tick's inbox.
}

// NewReplay reads a header and makes its world. note is told what a user should know, but does not stop the replay.
// Errors speak of the recording as "it", to follow its name.
func NewReplay(rules *rules.Game, from io.Reader, note func(string)) (*Replay, error) {
	s, h, err := readHeader(from)
	if errors.Is(err, errCut) {
		return nil, errors.New("it is cut short before its first tick, so there is nothing to play")
	} else if err != nil {
		return nil, err
	}
	if h.Game != rules.Name {
		return nil, fmt.Errorf("it is a recording of the game %q, and this is %q", h.Game, rules.Name)
	}
	r := &Replay{
		rules: rules, scanner: s, codec: codec.NewCodec(&rules.Catalogue, h.Shapes), checker: newChecker(rules, h),
		note: note, left: map[string]tick.HeldCharacter{},
	}
	if h.Build != thisBuild() {
		note(fmt.Sprintf("it was recorded by another build, %q; this one is %q", h.Build, thisBuild()))
	}
	config, err := h.config(rules, r.codec)
	if err != nil {
		return nil, err
	}
	if h.Map != config.Kind.MapHash {
		note("it was recorded with another map")
	}
	if len(r.checker.skipped) > 0 {
		note(fmt.Sprintf("these parts are not checked, since they are new, gone or have other fields in this build: %q", r.checker.skipped))
	}
	config.Listened = func(reflect.Type) bool { return false }
	if err := contain(func() { r.World = world.New(rules, config) }); err != nil {
		return nil, fmt.Errorf("making its world %w", err)
	}
	r.Start, r.Tick = r.World.Tick(), r.World.Tick()
	return r, nil
}

func readHeader(from io.Reader) (*scanner, *header, error) {
	s, err := newScanner(from)
	if err != nil {
		return nil, nil, err
	}
	sort, body, err := s.scan()
	if err != nil {
		return nil, nil, err
	}
	if sort != headerRecord {
		return nil, nil, s.damaged("is out of place")
	}
	h := &header{}
	return s, h, s.decode(body, h)
}

// Offset is how many bytes of the recording have been played.
func (r *Replay) Offset() int64 { return r.scanner.next }

// Step runs and checks the next tick, or returns io.EOF if there is none. No call may follow an error.
func (r *Replay) Step() error {
	if r.over {
		return io.EOF
	}
	var packed inbox
	if err := r.read(inboxRecord, &packed); err != nil {
		return err
	} else if r.over {
		return io.EOF
	}
	in, err := packed.unpack(r.codec, &r.rules.Manifest)
	if err != nil {
		return fmt.Errorf("the inbox of tick %d: %w", r.Tick+1, err)
	}
	// What follows is read first, so that a user hears of a tick that got stuck before it does so again.
	var changes []hashChange
	r.recordedFailures, r.accounts = 0, accounts{}
	if err := r.read(hashesRecord, &changes); err != nil {
		return err
	}
	if !r.checker.apply(changes) {
		return r.scanner.damaged("has the hash of an unknown part")
	}
	r.accounts.unpack(&in)
	r.Inbox = in
	return r.run(in)
}

func (r *Replay) run(in tick.In) error {
	var out tick.Out
	var hashes []uint64
	if err := contain(func() { out, hashes = r.World.Step(in), r.World.Hashes() }); err != nil {
		return fmt.Errorf("tick %d %w", r.Tick+1, err)
	}
	r.Tick++
	r.Failures = out.Failures
	if out.Save != nil {
		for _, holding := range out.Save.Characters {
			if holding.Leaving {
				r.left[holding.Player] = holding
			}
		}
	}
	if r.over {
		r.note(fmt.Sprintf("tick %d ran to its end here, but has no hashes to be checked against", r.Tick))
		return nil
	}
	parts := r.checker.differing(hashes)
	if parts == "" {
		return nil
	}
	if countFailures(&out) >= r.recordedFailures {
		return fmt.Errorf("tick %d %w in: %s", r.Tick, ErrDiffers, parts)
	}
	r.over = true
	r.note(fmt.Sprintf("game code failed in the recorded tick %d and no longer does, so the replay ends there", r.Tick))
	return nil
}

// read decodes the next record, which is of the wanted sort unless the recording is over.
func (r *Replay) read(want byte, into any) error {
	sort, body, err := r.scanner.scan()
	moment := func() string {
		if want == hashesRecord {
			return fmt.Sprintf("in tick %d", r.Tick+1)
		}
		return fmt.Sprintf("after tick %d", r.Tick)
	}
	switch {
	case errors.Is(err, errCut):
		r.over = true
		r.note("it is cut short " + moment() + ": its server crashed, or is still writing it")
		return nil
	case err != nil:
		return fmt.Errorf("%w, %s", err, moment())
	case sort == want:
		return r.scanner.decode(body, into)
	case sort == failuresRecord && want == hashesRecord && r.recordedFailures == 0:
		if err := r.scanner.decode(body, &r.recordedFailures); err != nil || r.recordedFailures < 1 {
			return r.scanner.damaged("cannot be decoded")
		}
		return r.read(want, into)
	case sort == accountsRecord && want == hashesRecord && r.accounts.isEmpty():
		if err := r.scanner.decode(body, &r.accounts); err != nil || r.accounts.isEmpty() {
			return r.scanner.damaged("cannot be decoded")
		}
		return r.read(want, into)
	case sort != endRecord:
		return r.scanner.damaged("is out of place")
	}
	var mark end
	r.over, err = true, r.scanner.decode(body, &mark)
	if mark.Failure != "" {
		r.note(fmt.Sprintf("the recorded world failed %s: %q", moment(), mark.Failure))
	} else if mark.Stopped != "" {
		r.note(fmt.Sprintf("recording stopped %s, and the world went on: %q", moment(), mark.Stopped))
	}
	return err
}

// Contents is World.Contents, and the characters of those who have left as they were saved then.
func (r *Replay) Contents() (entities []tick.Entity, characters []tick.HeldCharacter) {
	entities, characters = r.World.Contents()
	absent := maps.Clone(r.left)
	for _, present := range characters {
		delete(absent, present.Player)
	}
	return entities, slices.AppendSeq(characters, maps.Values(absent))
}

// contain quotes a panic's text, which may be a player's.
func contain(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panicked: %q\n\n%s", fmt.Sprint(cause), debug.Stack())
		}
	}()
	work()
	return nil
}
