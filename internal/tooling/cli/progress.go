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
	quietTime  = 2 * time.Second // a run that is shorter shows nothing
	barPeriod  = 100 * time.Millisecond
	linePeriod = 10 * time.Second
)

// progress shows how far a long run has come. It keeps its own time, so that a run which is waiting still shows.
type progress struct {
	out   io.Writer
	label string
	began time.Time

	mu          sync.Mutex
	done, total int64 // the total is 0 while it is unknown

	stopping chan struct{}
	showing  sync.WaitGroup
}

func startProgress(out io.Writer, label string) *progress {
	p := &progress{out: out, label: label, began: time.Now(), stopping: make(chan struct{})}
	if command.IsTerminal(out) {
		p.showing.Go(p.drawBar)
	} else {
		p.showing.Go(p.printLines)
	}
	return p
}

func (p *progress) set(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = done, total
}

func (p *progress) get() (done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.done, p.total
}

// stop returns once the output is free for others.
func (p *progress) stop() {
	close(p.stopping)
	p.showing.Wait()
}

// wait reports whether the run is still going after d.
func (p *progress) wait(d time.Duration) bool {
	select {
	case <-p.stopping:
		return false
	case <-time.After(d):
		return true
	}
}

func (p *progress) printLines() {
	for going := p.wait(quietTime); going; going = p.wait(linePeriod) {
		far := ""
		if done, total := p.get(); total > 0 {
			far = fmt.Sprintf(" %d%%", 100*done/total)
		} else if done > 0 {
			far = fmt.Sprintf(" %d so far", done)
		}
		_, _ = fmt.Fprintf(p.out, "%s:%s after %v\n", p.label, far, time.Since(p.began).Round(time.Second))
	}
}

// drawBar shows a spinner until the total is known, and leaves its line empty.
func (p *progress) drawBar() {
	var bar *progressbar.ProgressBar
	var barTotal int64
	for going := p.wait(quietTime); going; going = p.wait(barPeriod) {
		done, total := p.get()
		if bar == nil || total != barTotal {
			bar, barTotal = p.newBar(total), total
		}
		_ = bar.Set64(done)
	}
	if bar != nil {
		_ = bar.Clear()
	}
}

func (p *progress) newBar(total int64) *progressbar.ProgressBar {
	if total == 0 {
		total = -1
	}
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(p.label),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionUseANSICodes(true), progressbar.OptionSetWidth(30),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false)) // it missed the start of the run
}
