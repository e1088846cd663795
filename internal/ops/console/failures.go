package console

import (
	"context"
	"net/http"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// Failure is the latest of the failures at one place in the game's code.
type Failure struct {
	World   string           `json:"world"`
	Kind    tick.FailureKind `json:"kind"`
	Code    string           `json:"code"`
	Player  string           `json:"player"`
	Entity  uint64           `json:"entity"`
	Text    string           `json:"text"`
	Outcome string           `json:"outcome"`
	Stack   string           `json:"stack"`
	Count   int              `json:"count"` // The number of failures at that place.
	Last    int64            `json:"last"`  // The date of the latest one.
}

type failuresAnswer struct {
	Failures  []Failure `json:"failures"` // The latest failure comes first.
	Stopped   []string  `json:"stopped"`  // The worlds that have failed too often.
	LostCores int       `json:"lostCores"`
}

// failures lists the recent failures of game code, and the worlds that were stopped for them.
func (a *calls) failures(context.Context, struct{}) (failuresAnswer, error) {
	census := a.server.Census()
	answer := failuresAnswer{
		Failures:  append([]Failure{}, a.server.Failures()...),
		Stopped:   []string{},
		LostCores: census.LostCores,
	}
	for _, w := range census.Worlds {
		if w.State == metrics.Stopped && len(answer.Stopped) < maxRows {
			answer.Stopped = append(answer.Stopped, w.Kind+"/"+w.Key)
		}
	}
	return answer, nil
}

type reopenRequest struct {
	World string `json:"world"`
}

// reopen lets a world that was stopped for failing run again.
func (a *calls) reopen(ctx context.Context, o reopenRequest) (struct{}, error) {
	stopped, err := a.server.Reopen(ctx, tick.ParseWorldID(o.World))
	if err != nil {
		return struct{}{}, err
	}
	if !stopped {
		return struct{}{}, Refuse(http.StatusNotFound, "the world %.200q is not stopped", o.World)
	}
	a.audit("reopened a world", "world", o.World)
	return struct{}{}, nil
}
