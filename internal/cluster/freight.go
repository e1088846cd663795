package cluster

import (
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	maxFreight = 32 << 20 // bytes
	// freightTime is how long a world counts if nothing is heard of it, since the node that it went to may have died.
	freightTime = 15 * time.Second
)

// Freight is the Unsaved worlds that a node has sent, and that have not been taken. They go whole in its batches and in
// the others' mail. Mail cannot be fetched in parts, since a letter must come with its claims, so the sender holds back.
// The zero value has none.
type Freight struct{ loads map[store.ClaimKey]load }

type load struct {
	bytes int
	since time.Time
}

// Load adds a world if there is room for it, and reports whether there was.
func (f *Freight) Load(world store.ClaimKey, bytes int, now time.Time) bool {
	total := bytes
	for name, l := range f.loads {
		if now.Sub(l.since) >= freightTime {
			delete(f.loads, name)
		} else {
			total += l.bytes
		}
	}
	if total > maxFreight {
		return false
	}
	if f.loads == nil {
		f.loads = map[store.ClaimKey]load{}
	}
	f.loads[world] = load{bytes, now}
	return true
}

// Unload says that a world has been taken, or has come back.
func (f *Freight) Unload(world store.ClaimKey) { delete(f.loads, world) }
