package load

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"time"
)

// Report sums up a run.
type Report struct {
	Players          int     `json:"players"` // still connected at the end
	UpdatesPerSecond float64 `json:"updatesPerSecond"`
	GapP99Ms         float64 `json:"gapP99Ms"` // between two updates of one bot
	GapMaxMs         float64 `json:"gapMaxMs"`
	Visible          float64 `json:"visible"`
	Worlds           int     `json:"worlds"`
	Reconnects       int     `json:"reconnects"` // lost connections that were resumed
	Errors           int     `json:"errors"`     // failed joins, connections not resumed by the end, and bots that gave up
}

// Print writes the report for a person.
func (r Report) Print(w io.Writer) error {
	_, err := fmt.Fprintf(w, `players at the end      %d
worlds                  %d
updates a second        %.2f
gap between updates     %.0f ms at the 99th percentile, %.0f ms at most
entities in view        %.1f
reconnects              %d
errors                  %d
`, r.Players, r.Worlds, r.UpdatesPerSecond, r.GapP99Ms, math.Ceil(r.GapMaxMs), r.Visible, r.Reconnects, r.Errors)
	return err
}

// histogram counts gaps by the millisecond, rounded up, so that a long run takes no more memory than a short one.
type histogram struct {
	counts  map[int]int
	longest time.Duration
}

func (h *histogram) add(gap time.Duration) {
	h.addMany(int((gap+time.Millisecond-1)/time.Millisecond), 1, gap)
}

func (h *histogram) addMany(millis, count int, longest time.Duration) {
	if h.counts == nil {
		h.counts = map[int]int{}
	}
	h.counts[millis] += count
	h.longest = max(h.longest, longest)
}

// summary returns the number of gaps, and the least length in milliseconds that 99 in 100 of them do not exceed.
func (h *histogram) summary() (total, p99 int) {
	for _, count := range h.counts {
		total += count
	}
	for below := h.counts[0]; below*100 < total*99; below += h.counts[p99] {
		p99++
	}
	return total, p99
}

func summarise(bots []*bot, began, ended time.Time) (report Report, firstError error) {
	var gaps histogram
	var seen, samples int
	worlds := map[string]bool{}
	for _, b := range bots {
		err := b.failure()
		b.mu.Lock()
		if b.recording = false; err == nil && b.dropped != nil {
			err = fmt.Errorf("a bot was still reconnecting at the end: %w", b.dropped)
		}
		report.Reconnects += b.reconnects
		for millis, count := range b.gaps.counts {
			gaps.addMany(millis, count, b.gaps.longest)
		}
		if seen, samples = seen+b.seen, samples+b.samples; err == nil {
			report.Players++
			worlds[b.client.View().World().String()] = true
			gaps.longest = max(gaps.longest, ended.Sub(b.lastUpdate))
		} else {
			report.Errors++
			firstError = cmp.Or(firstError, err)
		}
		b.mu.Unlock()
	}
	updates, p99 := gaps.summary()
	round := func(x float64) float64 { return math.Round(x*100) / 100 }
	report.UpdatesPerSecond = round(float64(updates) / float64(len(bots)) / max(ended.Sub(began).Seconds(), 1e-3))
	report.GapP99Ms, report.GapMaxMs = float64(p99), round(gaps.longest.Seconds()*1000)
	report.Visible, report.Worlds = round(float64(seen)/float64(max(samples, 1))), len(worlds)
	return report, firstError
}
