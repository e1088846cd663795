package node

import (
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/net/wire"
)

// badInputCodes are reported even at a count of 0, so that a graph of their rate shows the first.
var badInputCodes = []wire.Code{
	wire.Malformed, wire.Range, wire.Stale, wire.Flood, wire.Busy, wire.Protocol, wire.Denied, wire.BadToken,
}

// refusals counts the clients' messages that have been refused, by code.
type refusals struct {
	mu     sync.Mutex
	counts map[wire.Code]int
}

func (r *refusals) add(code wire.Code) (total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[wire.Code]int{}
	}
	r.counts[code]++
	return r.counts[code]
}

func (r *refusals) all() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := map[string]int{}
	for _, code := range badInputCodes {
		all[string(code)] = 0
	}
	for code, count := range r.counts {
		all[string(code)] = count
	}
	return all
}

// summary gives the counts as arguments for a line of the log.
func (r *refusals) summary() (args []any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, code := range slices.Sorted(maps.Keys(r.counts)) {
		args = append(args, "refused."+string(code), r.counts[code])
	}
	return args
}

func (n *Node) countRefusal(code wire.Code, reason string) {
	total := n.refusals.add(code)
	n.Log.Limited(slog.LevelWarn, "refused a client's message", string(code),
		"code", code, "reason", reason, "total", total)
}

// logAddressLimit tells the operator what to change if the clients at an address are honest.
func (n *Node) logAddressLimit(what string, address netip.Addr, flag string, limit int) {
	message := "refused a " + what + ", since its address has too many; raise " + flag +
		", or name the address with --trusted-proxy if it is your proxy's or load balancer's"
	n.Log.Limited(slog.LevelWarn, message, "", "address", address, "limit", limit)
}
