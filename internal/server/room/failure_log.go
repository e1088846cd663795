package room

import (
	"maps"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// maxRecentFailures is how many different failures the console can list.
const maxRecentFailures = 100

// failureLog counts the failures of game code, and keeps the latest of each for the console.
type failureLog struct {
	mu     sync.Mutex
	recent []recentFailure // The latest is last.
	counts map[metrics.CodeFailure]int
}

// recentFailure stands for all the failures at one site.
type recentFailure struct {
	console.Failure
	site  string
	stack func() string
}

func (l *failureLog) add(worldKind string, f recentFailure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[metrics.CodeFailure]int{}
	}
	if f.Code != "" || f.Kind == tick.Mistake {
		l.counts[metrics.CodeFailure{Kind: worldKind, Code: f.Code, Cause: string(f.Kind)}] += f.Count
	}
	sameSite := func(other recentFailure) bool { return other.site == f.site }
	if i := slices.IndexFunc(l.recent, sameSite); i >= 0 {
		f.Count += l.recent[i].Count
		l.recent = slices.Delete(l.recent, i, i+1)
	} else if len(l.recent) == maxRecentFailures {
		l.recent = slices.Delete(l.recent, 0, 1)
	}
	l.recent = append(l.recent, f)
}

// RecentFailures lists the recent failures of game code, the latest first.
func (h *Host) RecentFailures() (failures []console.Failure) {
	h.failures.mu.Lock()
	recent := slices.Clone(h.failures.recent)
	h.failures.mu.Unlock()
	for _, f := range slices.Backward(recent) {
		f.Stack = f.stack()
		failures = append(failures, f.Failure)
	}
	return failures
}

// FailureCounts counts all the failures of game code that there have been.
func (h *Host) FailureCounts() map[metrics.CodeFailure]int {
	h.failures.mu.Lock()
	defer h.failures.mu.Unlock()
	return maps.Clone(h.failures.counts)
}
