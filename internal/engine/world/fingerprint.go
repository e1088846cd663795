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

// Some faults end the process at once, such as asking for more memory than there is. All that is
// left then is Go's crash report, which prints each function's arguments. So game code is entered
// through a function whose arguments include a fingerprint: a hash of the world's name and a hash
// of the call. The next run reads the report, and blocks the call that has that fingerprint.

// fingerprintDetail is the Detail of a tick.Call that is known only by its fingerprint. Such a call
// has the world's hash in Entity, its own hash in Timer, and no Code.
const fingerprintDetail = "the call in a crash report"

func hashOfWorld(id tick.WorldID) uint64 { return xxh3.HashString(id.String()) }

// invoke calls a handler or a system. w.running must already describe the call.
func (w *World) invoke(h *rules.Handler, e ecs.ID, value any) error {
	hash := h.PlainHash()
	if w.running.call != h.PlainCall() {
		hash = rules.HashCall(w.running.call)
	}
	return enterGameCode([2]uint64{w.nameHash, hash}, w, h, e, value)
}

// enterGameCode takes the fingerprint as an array, because Go passes that on the stack. A crash
// report prints such an argument exactly, which it cannot do for one that is in a register.
//
//go:noinline
func enterGameCode(_ [2]uint64, w *World, h *rules.Handler, e ecs.ID, value any) error {
	adapter := h.Adapter().(Adapter)
	return adapter(w, e, value)
}

var fingerprintInReport = regexp.MustCompile(`world\.enterGameCode\(\{0x([0-9a-f]+), 0x([0-9a-f]+)\}`)

// SuspectIn reads a crash report, and returns a Suspect for the call that the crashed goroutine was
// running. It returns nil if that was running no game code, or if a signal ended the process.
func SuspectIn(crashReport string) *Quarantined {
	_, goroutines, _ := strings.Cut("\n"+crashReport, "\ngoroutine ")
	crashed, _, _ := strings.Cut(goroutines, "\n\n")
	found := fingerprintInReport.FindStringSubmatch(crashed)
	if found == nil || strings.HasPrefix(strings.TrimSpace(crashReport), "SIG") {
		return nil
	}
	worldHash, _ := strconv.ParseUint(found[1], 16, 64) // The pattern matches only hex digits.
	callHash, _ := strconv.ParseUint(found[2], 16, 64)
	call := tick.Call{Entity: worldHash, Timer: int64(callHash), Detail: fingerprintDetail}
	return Suspect(call, "the server crashed in this call")
}

// Fingerprints reports whether the item is what SuspectIn made of a crash in the given world.
func (item *Quarantined) Fingerprints(id tick.WorldID) bool {
	return item.Call.Detail == fingerprintDetail && item.Call.Entity == hashOfWorld(id)
}

// matchFingerprint looks for a block that knows this call only by its fingerprint, and replaces it
// with one that names the call.
func (w *World) matchFingerprint(call *tick.Call) {
	for _, t := range w.quarantine.blockers[""] {
		if item := itemOf(t); uint64(item.Call.Timer) == rules.HashCall(call) {
			w.removeItem(t)
			w.block(Suspect(*call, item.Reason))
			return
		}
	}
}
