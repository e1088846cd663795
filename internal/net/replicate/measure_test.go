package replicate_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/internal/net/replicate"
)

// A world that fails is flushed once more, with no new tick.
func TestFrameMayBeMeasuredAfterItWasSentToOthersUnmeasured(t *testing.T) {
	r := newRig(t)
	_, late := r.join(middleOf(0, 0)), r.join(middleOf(0, 0))
	late.stalled = true
	r.Spawn(middleOf(0, 0))
	r.step(1)
	late.stalled = false
	var scale replicate.BitCounts
	r.stream.FlushAndMeasure(time.Time{}, &scale)
	if scale.Frames == 0 || late.rewritten != 1 {
		t.Errorf("%d bits were weighed, and %d slots rewritten", scale.Frames, late.rewritten)
	}
}
