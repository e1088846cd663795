package room

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// A world that moves to another node takes a checkpoint with it, so that it goes on exactly. The
// checkpoint is only an extra. Without it, a saved world opens from its last save, and an Unsaved
// world from its handover.

// These limit the checkpoint of a world that moves. The world does not tick while that is on its way.
const (
	maxCheckpointEntities = 100_000
	maxCheckpointBytes    = 8 << 20
	checkpointWait        = 2 * time.Second // This is how long it may wait for its turn.
)

// packForMove follows a world's last save, and encodes what goes with it if it moves.
func (r *Room) packForMove() {
	directory := r.host.Directory
	var moves bool
	directory.Do(func() { moves = r.Run.MovesTo != 0 })
	if !moves || !r.runner.World().CanMove() {
		return
	}
	var handover []byte
	if r.handover != nil {
		handover = r.host.Repository.EncodeHandover(r.handover)
		r.handover = nil
	}
	checkpoint, err := r.encodeCheckpoint()
	if err == nil && !r.claim.AwaitMove(len(handover)+base64.StdEncoding.EncodedLen(len(checkpoint)), checkpointWait) {
		err = fmt.Errorf("other worlds have filled the way to the other nodes for %v", checkpointWait)
	}
	if err != nil {
		r.warnOfInexactMove(err)
		checkpoint = nil
		r.claim.AwaitMove(len(handover), math.MaxInt64)
	}
	directory.Do(func() {
		r.Run.Outgoing = handover
		r.Run.OutgoingCheckpoint = checkpoint
	})
}

func (r *Room) encodeCheckpoint() ([]byte, error) {
	w := r.runner.World()
	if count := w.Table().Len(); count > maxCheckpointEntities {
		return nil, fmt.Errorf("it has %d entities awake, and the most is %d", count, maxCheckpointEntities)
	}
	encoded := r.host.Repository.EncodeCheckpoint(w.Checkpoint())
	if len(encoded) > maxCheckpointBytes {
		return nil, fmt.Errorf("its checkpoint has %d bytes, and the most is %d", len(encoded), maxCheckpointBytes)
	}
	return encoded, nil
}

// takeCheckpoint returns the checkpoint with which the world has moved here, or to which its journal has
// led. It returns nil if there is none, or if the world must start from the snapshot instead.
func (r *Room) takeCheckpoint(snapshot *tick.Snapshot) *tick.Checkpoint {
	if recovered := r.recovered; recovered != nil {
		r.recovered = nil
		if world.CheckArrival(r.Run.Kind, recovered, snapshot) == nil {
			return recovered
		}
	}
	var encoded []byte
	r.host.Directory.Do(func() {
		encoded = r.Run.IncomingCheckpoint
		r.Run.IncomingCheckpoint = nil
	})
	if encoded == nil {
		return nil
	}
	checkpoint, err := r.host.Repository.DecodeCheckpoint(r.writing(), encoded)
	if err == nil {
		err = world.CheckArrival(r.Run.Kind, checkpoint, snapshot)
	}
	if err != nil {
		r.warnOfInexactMove(err)
		return nil
	}
	return checkpoint
}

func (r *Room) warnOfInexactMove(why error) {
	r.log(slog.LevelWarn, "world moves without its checkpoint, and loses its Transient values", "error", why)
}
