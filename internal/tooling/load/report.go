package load

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/client"
)

// Report sums up a run.
type Report struct {
	Players          int     `json:"players"` // The bots that were still connected at the end.
	UpdatesPerSecond float64 `json:"updatesPerSecond"`
	GapP99Ms         float64 `json:"gapP99Ms"` // A gap is the time between two updates of one bot.
	GapMaxMs         float64 `json:"gapMaxMs"`
	Visible          float64 `json:"visible"`
	Worlds           int     `json:"worlds"`
	Reconnects       int     `json:"reconnects"` // The lost connections that were resumed.
	// Transports counts the players by how their updates were coming at the end.
	Transports Transports `json:"transports"`
	// Failed joins, connections not resumed by the end, and bots that gave up.
	Errors int `json:"errors"`
}

// Transports holds a number of bots for each transport.
type Transports struct {
	WebSocket    int `json:"websocket"`
	WebTransport int `json:"webtransport"`
}

func (t *Transports) count(transport client.Transport) {
	if transport == client.WebTransport {
		t.WebTransport++
	} else {
		t.WebSocket++
	}
}

// Print writes the report for a person.
func (r Report) Print(w io.Writer) error {
	_, err := fmt.Fprintf(w, `players at the end      %d
transports              %d on WebSocket, %d on WebTransport
worlds                  %d
updates a second        %.2f
gap between updates     %.0f ms at the 99th percentile, %.0f ms at most
entities in view        %.1f
reconnects              %d
errors                  %d
`, r.Players, r.Transports.WebSocket, r.Transports.WebTransport, r.Worlds, r.UpdatesPerSecond,
		r.GapP99Ms, math.Ceil(r.GapMaxMs), r.Visible, r.Reconnects, r.Errors)
	return err
}

// histogram counts all bots' gaps by the millisecond, rounded up, so that a long run takes no more
// memory than a short one. A gap of over a minute counts as a minute.
type histogram [60_001]atomic.Int64

func (h *histogram) add(gap time.Duration) {
	h[min(int((gap+time.Millisecond-1)/time.Millisecond), len(h)-1)].Add(1)
}

// summary returns the number of gaps, and the least length in milliseconds that 99 in 100 of them
// do not exceed.
func (h *histogram) summary() (total int64, p99 int) {
	for i := range h {
		total += h[i].Load()
	}
	for below := h[0].Load(); below*100 < total*99; below += h[p99].Load() {
		p99++
	}
	return total, p99
}

func summarise(bots []*bot, gaps *histogram, began, ended time.Time) (report Report, firstError error) {
	var longest time.Duration
	var seen, samples int
	worlds := map[string]bool{}
	for _, b := range bots {
		err := b.failure()
		b.mu.Lock()
		b.recording = false
		if err == nil && b.dropped != nil {
			err = fmt.Errorf("a bot was still reconnecting at the end: %w", b.dropped)
		}
		report.Reconnects += b.reconnects
		longest = max(longest, b.longestGap)
		seen += b.seen
		samples += b.samples
		if err == nil {
			report.Players++
			report.Transports.count(b.client.Transport())
			worlds[b.client.View().World().String()] = true
			longest = max(longest, ended.Sub(b.lastUpdate))
		} else {
			report.Errors++
			firstError = cmp.Or(firstError, err)
		}
		b.mu.Unlock()
	}
	updates, p99 := gaps.summary()
	round := func(x float64) float64 { return math.Round(x*100) / 100 }
	seconds := max(ended.Sub(began).Seconds(), 1e-3)
	report.UpdatesPerSecond = round(float64(updates) / float64(len(bots)) / seconds)
	report.GapP99Ms = float64(p99)
	report.GapMaxMs = round(longest.Seconds() * 1000)
	report.Visible = round(float64(seen) / float64(max(samples, 1)))
	report.Worlds = len(worlds)
	return report, firstError
}
