package node

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync/atomic"

	"github.com/orrery/orrery/internal/assets/bundle"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/telemetry"
)

// Admin is orrery.Admin.
type Admin struct {
	Token     string
	OTLP      string
	NoMetrics bool
}

// admin is what a node keeps for its operator.
type admin struct {
	console *console.Console // nil without a token
	stalled atomic.Int32     // saves that have taken longer than pauseNotice
	kicks   atomic.Uint64    // goes up under mu

	postsReturned, postsParked atomic.Int64
	metering
}

func (a Admin) check() error {
	if a.NoMetrics && a.OTLP != "" {
		return errors.New("metrics cannot be both off and sent by OTLP; choose one")
	}
	return errors.Join(console.CheckToken(a.Token), telemetry.CheckCollector(a.OTLP))
}

// openAdmin comes before any world or connection, and lists what is behind the admin token.
func (n *Node) openAdmin() {
	n.startMetering()
	if n.config.Admin.Token == "" {
		return
	}
	n.console = console.New(n.config.Admin.Token, n.log)
	n.console.AddPage(func(files fs.FS) (http.Handler, error) { return bundle.New(files, nil) })
	n.console.AddCalls(n.config.Rules, operator{n}, n.config.Store, n.counts)
	n.serveCluster()
	if n.source != nil {
		n.console.Handle("GET /metrics", n.source.Prometheus())
	}
}

func (n *Node) serveAdmin(w http.ResponseWriter, r *http.Request) {
	if n.console == nil {
		http.Error(w, "this server has no admin token; set Options.Admin.Token", http.StatusNotFound)
		return
	}
	n.console.ServeHTTP(w, r)
}

// serveCheck answers a health check with what is wrong, or else with a word.
func serveCheck(w http.ResponseWriter, trouble error, fine string) {
	w.Header().Set("Cache-Control", "no-store")
	if trouble != nil {
		http.Error(w, trouble.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, fine+"\n")
}

// unhealthy says why the process is ending or should be replaced, if it is or should.
func (n *Node) unhealthy() error {
	if n.life.Err() != nil {
		return errors.New("shutting down")
	}
	if lost := n.crew.Lost(); lost > 0 {
		return fmt.Errorf("cores lost to game code that cannot be stopped: %d; only a restart frees them", lost)
	}
	return nil
}

// unready says why new players should be sent elsewhere, if they should.
func (n *Node) unready() error {
	if err := n.unhealthy(); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.cluster != nil && n.cluster.term.ctx.Err() != nil:
		return errNoLease
	case n.cluster != nil && n.cluster.draining:
		return errors.New("draining")
	case n.stalled.Load() > 0:
		return fmt.Errorf("a save has not gone through for %v", pauseNotice)
	case len(n.connections) >= n.limits.MaxConnections:
		return fmt.Errorf("the server has its most connections, %d", n.limits.MaxConnections)
	}
	return nil
}
