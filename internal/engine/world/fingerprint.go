package world

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Some faults end the process at once, such as asking for more memory than there is. All that is left of them is Go's
// report of the crash, which prints each function's arguments. So game code is entered through a function whose
// arguments are a hash of the world's name and a hash of the call, and the next run blocks the call that has that hash.

// fingerprintDetail marks a tick.Call that is known only by its hashes: the world's as Entity, and its own as Timer.
const fingerprintDetail = "the call in a crash report"

func hashOfWorld(id tick.WorldID) uint64 { return xxh3.HashString(id.String()) }

// invoke calls the code that w.running describes.
func (w *World) invoke(h *rules.Handler, e ecs.ID, value any) error {
	hash := h.PlainHash()
	if w.running.call != h.PlainCall() {
		hash = rules.HashCall(w.running.call)
	}
	return enterGameCode([2]uint64{w.nameHash, hash}, w, h, e, value)
}

// enterGameCode takes an array, since that is passed on the stack, from where Go prints it exactly.
//
//go:noinline
func enterGameCode(_ [2]uint64, w *World, h *rules.Handler, e ecs.ID, value any) error {
	return h.Adapter().(Adapter)(w, e, value)
}

var enteredInReport = regexp.MustCompile(`world\.enterGameCode\(\{0x([0-9a-f]+), 0x([0-9a-f]+)\}`)

// SuspectIn returns the word of the call that was running in the goroutine that crashed, or nil if none was. A process
// that was ended by a signal blames nobody.
func SuspectIn(crashReport string) *Quarantined {
	_, goroutines, _ := strings.Cut("\n"+crashReport, "\ngoroutine ")
	crashed, _, _ := strings.Cut(goroutines, "\n\n")
	found := enteredInReport.FindStringSubmatch(crashed)
	if found == nil || strings.HasPrefix(strings.TrimSpace(crashReport), "SIG") {
		return nil
	}
	ofWorld, _ := strconv.ParseUint(found[1], 16, 64) // The pattern lets only digits through.
	ofCall, _ := strconv.ParseUint(found[2], 16, 64)
	call := tick.Call{Entity: ofWorld, Timer: int64(ofCall), Detail: fingerprintDetail}
	return Suspect(call, "the server crashed in this call")
}

// Fingerprints reports whether an item is what SuspectIn made of a crash in a world.
func (item *Quarantined) Fingerprints(id tick.WorldID) bool {
	return item.Call.Detail == fingerprintDetail && item.Call.Entity == hashOfWorld(id)
}

// recognise blocks a call by its name, if it has been blocked by its hash.
func (w *World) recognise(call *tick.Call) {
	for _, t := range w.quarantine.bars[""] {
		if item := itemOf(t); uint64(item.Call.Timer) == rules.HashCall(call) {
			w.removeItem(t)
			w.block(Suspect(*call, item.Reason))
			return
		}
	}
}
