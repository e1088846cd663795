package httpapi

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/worlds"
)

// listWorlds answers with the listed worlds of all nodes.
func (h *Handler) listWorlds(w http.ResponseWriter, r *http.Request) {
	body := h.listing.encode(h.Directory.Worlds.List.Best(time.Now()), h.Cluster.PeerListings())
	h.allowCrossOrigin(w, r)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

// listingCache keeps the last answer to a request for the list of worlds, and what it was made of.
type listingCache struct {
	mu           sync.Mutex
	local, peers []worlds.Listing
	body         []byte
}

// encode merges this node's listings with the other nodes', as JSON. A world that has just moved is
// given once.
func (c *listingCache) encode(local, peers []worlds.Listing) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.body != nil && slices.Equal(local, c.local) && slices.Equal(peers, c.peers) {
		return c.body
	}
	listings := []worlds.Listing{}
	seen := map[tick.WorldID]bool{}
	for _, l := range slices.Concat(local, peers) {
		id := tick.WorldID{Kind: l.Kind, Key: l.Key}
		if !seen[id] {
			seen[id] = true
			listings = append(listings, l)
		}
	}
	body, _ := json.Marshal(worlds.Best(listings)) // Strings and numbers can always be encoded.
	c.local, c.peers = local, peers
	c.body = append(body, '\n')
	return c.body
}
