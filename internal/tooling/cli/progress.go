package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/orrery/orrery/internal/tooling/command"
)

const (
	quietTime  = 2 * time.Second // A run that is shorter than this shows no progress.
	barPeriod  = 100 * time.Millisecond
	linePeriod = 10 * time.Second
)

// progress shows how far a long run has come. It has its own goroutine, so it keeps showing while
// the run is blocked.
type progress struct {
	out   io.Writer
	label string
	began time.Time

	mu          sync.Mutex
	done, total int64 // The total is 0 while it is unknown.

	stopping chan struct{}
	display  sync.WaitGroup
}

func startProgress(out io.Writer, label string) *progress {
	p := &progress{out: out, label: label, began: time.Now(), stopping: make(chan struct{})}
	if command.IsTerminal(out) {
		p.display.Go(p.drawBar)
	} else {
		p.display.Go(p.printLines)
	}
	return p
}

func (p *progress) set(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done = done
	p.total = total
}

func (p *progress) get() (done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.done, p.total
}

// stop ends the display, and returns once others may write to the output.
func (p *progress) stop() {
	close(p.stopping)
	p.display.Wait()
}

// wait sleeps for d or until stop is called, and reports whether the run is still going.
func (p *progress) wait(d time.Duration) bool {
	select {
	case <-p.stopping:
		return false
	case <-time.After(d):
		return true
	}
}

func (p *progress) printLines() {
	for pause := quietTime; p.wait(pause); pause = linePeriod {
		amount := ""
		if done, total := p.get(); total > 0 {
			amount = fmt.Sprintf(" %d%%", 100*done/total)
		} else if done > 0 {
			amount = fmt.Sprintf(" %d so far", done)
		}
		_, _ = fmt.Fprintf(p.out, "%s:%s after %v\n", p.label, amount,
			time.Since(p.began).Round(time.Second))
	}
}

// drawBar shows a spinner until the total is known, and leaves its line empty.
func (p *progress) drawBar() {
	var bar *progressbar.ProgressBar
	var barTotal int64
	for pause := quietTime; p.wait(pause); pause = barPeriod {
		done, total := p.get()
		if bar == nil || total != barTotal {
			bar = p.newBar(total)
			barTotal = total
		}
		_ = bar.Set64(done)
	}
	if bar != nil {
		_ = bar.Clear()
	}
}

func (p *progress) newBar(total int64) *progressbar.ProgressBar {
	if total == 0 {
		total = -1 // This asks for a spinner.
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(p.out),
		progressbar.OptionSetDescription(p.label),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionSetWidth(30),
		// The bar's own times would be wrong, because it is made after the run has started.
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
	)
}
