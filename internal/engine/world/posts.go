package world

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxName is the most bytes in a world's key or a player's id.
const maxName = 128

// CheckKey reports whether a world may have a key. Those that start with _ are kept for later sorts of world.
func CheckKey(key string) error {
	if strings.HasPrefix(key, "_") {
		return errors.New("a world's key cannot start with _, which is kept for the engine")
	}
	return checkName("a world's key", withinLimit(key))
}

// CopyKey returns the key of a world's nth copy. Its ending does not count towards the limit on keys.
func CopyKey(key string, n int) string { return withinLimit(key) + "~" + strconv.Itoa(n) }

// withinLimit takes a copy's ending off a key that is too long with it.
func withinLimit(key string) string {
	const mostDigits = 9
	if len(key) <= maxName {
		return key
	}
	rest := strings.TrimRight(key, "0123456789")
	original, isCopy := strings.CutSuffix(rest, "~")
	if digits := len(key) - len(rest); isCopy && digits >= 1 && digits <= mostDigits {
		return original
	}
	return key
}

// CheckPlayer reports whether a player may have an id.
func CheckPlayer(id string) error {
	if strings.HasPrefix(id, "_") {
		return errors.New("a player's id cannot start with _, which is kept for the engine")
	}
	return checkName("a player's id", id)
}

func checkName(what, name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) {
		return fmt.Errorf("%s is 1 to %d bytes of UTF-8", what, maxName)
	}
	return nil
}

// PreparePost checks that an event, given by pointer, could be handled where it is to go. It returns the post without
// an id, and whether it is to be stored.
func (r *Rules) PreparePost(to tick.Address, event any) (post tick.Post, stored bool, err error) {
	goType := reflect.TypeOf(event).Elem()
	d, err := r.find(Event, goType)
	if err != nil {
		return post, false, err
	}
	if to.World.Key == "" {
		stored, err = true, CheckPlayer(to.Player)
		if err == nil && !r.takes(to, occasion{OnPost, goType}) {
			err = fmt.Errorf("no saved kind of world has a sim.OnPost for %v, so no player could be given it", goType)
		}
	} else {
		var kind *Kind
		kind, err = r.Kind(to.World.Kind)
		if err != nil {
			return post, false, err
		}
		to.World.Kind, stored, err = kind.Name, d.durable(), CheckKey(to.World.Key)
		switch {
		case !kind.TakesPost(goType):
			err = fmt.Errorf("worlds of the kind %q have no sim.OnPost for %v", kind.Name, goType)
		case stored && kind.Unsaved:
			err = fmt.Errorf("%v is Durable, and the Unsaved kind %q would lose it; post a plain event, or save that kind", goType, kind.Name)
		}
	}
	return tick.Post{To: to, Event: event}, stored, cmp.Or(err, r.checkPortable(event))
}

// Exported returns a copy of an event, both by pointer, without the entities and timers that mean nothing elsewhere.
func (r *Rules) Exported(event any) any { return r.rewritten(Event, event, forgetIDs) }

func forgetIDs(of *schema.Type, n int64) int64 {
	if of.Kind == schema.Time {
		return n
	}
	return 0
}

// checkPortable refuses an event, given by pointer, that names an entity or a timer. Those mean nothing in another world.
func (r *Rules) checkPortable(event any) error {
	names := false
	r.rewritten(Event, event, func(of *schema.Type, n int64) int64 {
		names = names || of.Kind != schema.Time
		return n
	})
	if !names {
		return nil
	}
	return fmt.Errorf("the %v holds an Entity or a Timer, which means nothing outside its world; "+
		"leave it 0, and send the thing's values or a PlayerID", reflect.TypeOf(event).Elem())
}

// Post sends an event, given by pointer, to a world or a character.
func (w *World) Post(to tick.Address, event any) {
	d := w.rules.must(Event, reflect.TypeOf(event).Elem())
	post, stored, err := w.rules.PreparePost(to, event)
	if w.ledger == nil && stored {
		err = errors.New("an Unsaved world cannot send a durable post, since it would not keep what that cost; send it from a saved world")
	}
	switch {
	case err != nil:
		w.Mistake("a post was not sent: %v", err)
		if valuable := d.durable() || to.World.Key == ""; valuable && w.ledger != nil && w.running.call != nil && !w.running.strict {
			w.returnUnsent(to, event)
		}
	case stored:
		checkRoom(len(w.ledger.next.Posts), "posts")
		w.lastPost++
		post.Sender = w.currentCall().Player
		w.store(post)
	default:
		checkRoom(len(w.out.Posts), "posts")
		w.out.Posts = append(w.out.Posts, post)
	}
}

// tellListeners takes an event with its place among those of the tick.
func (w *World) tellListeners(event queuedEvent, place int) {
	goType := reflect.TypeOf(event.value).Elem()
	durable := w.rules.must(Event, goType).durable()
	switch {
	case durable && w.ledger != nil:
		// The count goes up whether or not anyone listens, since a replay has no listeners.
		w.lastPost++
		if w.config.Listened(goType) {
			w.store(tick.Post{Event: event.value})
		}
		w.ledger.urgent = true
	case !w.config.Listened(goType):
	case durable || event.isResult:
		post := tick.Post{ID: fmt.Sprintf("%s%d.%d", w.postPrefix(), w.tick, place), Event: event.value}
		post.From = w.ID()
		if w.ledger == nil {
			w.out.Durable = append(w.out.Durable, post)
		} else { // A result comes in the last tick, which always saves.
			w.ledger.next.Posts = append(w.ledger.next.Posts, post)
		}
	default:
		w.out.Events = append(w.out.Events, event.value)
	}
}

// postPrefix starts the ids of all the posts that this world stores, and no other's.
func (w *World) postPrefix() string { return fmt.Sprintf("%016x-", w.instance) }

func (w *World) store(post tick.Post) {
	post.ID = fmt.Sprint(w.postPrefix(), w.lastPost)
	post.From = w.ID()
	w.ledger.next.Posts, w.ledger.urgent = append(w.ledger.next.Posts, post), true
}

// deliver handles a post. One for a player who has just left is not taken, and so waits for them.
func (w *World) deliver(post tick.Delivery) {
	p := w.roster.bySeat[post.Seat]
	_, isSuspect := post.Event.(*Quarantined)
	switch {
	case isSuspect, post.Seat != 0 && p == nil:
	case post.ID != "":
		w.deliverStored(post, p)
	default:
		w.perform(&task{sort: PostSort, owner: p.entityOrNone(), event: post.Event})
	}
}

// takeSuspects blocks the calls that brought down an earlier run. It comes before any of them could be made again.
func (w *World) takeSuspects(posts []tick.Delivery) {
	for _, post := range posts {
		if suspect, ok := post.Event.(*Quarantined); ok {
			w.block(suspect)
			if post.ID != "" && w.ledger != nil {
				w.takeStored(post.ID)
			}
		}
	}
}
