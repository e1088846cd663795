package session

import (
	"testing"

	"github.com/orrery/orrery/internal/engine/resume"
)

// The last server saved that the visit began in epoch 6, and died before the client heard of any after 3.
func TestCommandsAreTakenAfterACrashThatHidEpochsFromTheClient(t *testing.T) {
	for saved, want := range map[uint64]uint64{2: 2, 4: 4, 6: 4} {
		s := Session{id: 7, epoch: 3, firstEpoch: 4, client: clientUnknown}
		s.Reconcile(resume.State{Session: 7, FirstEpoch: saved}, true)
		if s.firstEpoch != want {
			t.Errorf("with %d saved, commands are taken from epoch %d, want %d", saved, s.firstEpoch, want)
		}
	}
}
