package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/orrery/orrery/internal/console"
)

// Admin is orrery.Admin.
type Admin struct {
	Token string
}

// admin is what a node keeps for its operator.
type admin struct {
	console *console.Console // nil without a token
	stalled atomic.Int32     // saves that have taken longer than pauseNotice
}

func (a Admin) check() error { return console.CheckToken(a.Token) }

// openAdmin comes before any world or connection, and lists what is behind the admin token.
func (n *Node) openAdmin() {
	if n.config.Admin.Token == "" {
		return
	}
	n.console = console.New(n.config.Admin.Token, n.log)
}

func (n *Node) closeAdmin(context.Context) {}

func (n *Node) serveAdmin(w http.ResponseWriter, r *http.Request) {
	if n.console == nil {
		http.Error(w, "this server has no admin token; set Options.Admin.Token", http.StatusNotFound)
		return
	}
	n.console.ServeHTTP(w, r)
}

func (n *Node) serveReadiness(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	if err := n.unready(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ready\n")
}

// unready says why new players should be sent elsewhere, if they should.
func (n *Node) unready() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.life.Err() != nil:
		return errors.New("shutting down")
	case n.cluster != nil && n.cluster.term.ctx.Err() != nil:
		return errNoLease
	case n.cluster != nil && n.cluster.draining:
		return errors.New("draining")
	case n.stalled.Load() > 0:
		return fmt.Errorf("a save has not gone through for %v", pauseNotice)
	case len(n.connections) >= maxConnections:
		return fmt.Errorf("the server has its most connections, %d", maxConnections)
	}
	return nil
}
