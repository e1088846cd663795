package wait

import (
	"context"
	"sync"
)

// Outage says whether a server is frozen because it cannot reach its store. The zero value is not.
// Any goroutine may use it.
type Outage struct {
	mu    sync.Mutex
	begun int           // How many outages there have been.
	over  chan struct{} // It is nil except during an outage, and is closed when that ends.
}

// Begin starts an outage, unless one is going on.
func (o *Outage) Begin() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.over == nil {
		o.begun++
		o.over = make(chan struct{})
	}
}

// End ends the outage, if there is one.
func (o *Outage) End() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.over != nil {
		close(o.over)
		o.over = nil
	}
}

// Active reports whether an outage is going on.
func (o *Outage) Active() bool {
	_, over := o.state()
	return over != nil
}

func (o *Outage) state() (begun int, over <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.begun, o.over
}

// Outlast calls try once no outage is going on, or ctx has ended. If try fails and an outage has
// begun meanwhile, it does so again.
func (o *Outage) Outlast(ctx context.Context, try func() (failed bool)) {
	for {
		before, over := o.state()
		if over != nil {
			select {
			case <-over:
			case <-ctx.Done():
			}
		}
		if !try() || ctx.Err() != nil {
			return
		}
		if after, _ := o.state(); after == before {
			return
		}
	}
}
