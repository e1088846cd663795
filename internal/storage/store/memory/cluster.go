package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Cluster is the database of a cluster, in memory.
type Cluster struct {
	store  *memoryStore
	secret string

	// mu is held for the whole of each call. It is taken before the store's locks.
	mu       sync.Mutex
	nodes    []*nodeState
	urls     []string
	claims   map[store.ClaimKey]store.NodeID // An orphan's node is 0.
	lastNode store.NodeID
	lastMail int64
}

type nodeState struct {
	store.Node
	mail     []store.Mail
	batch    int64           // This is the number of the last batch that was applied.
	outcomes []store.Outcome // These are the last batch's outcomes, kept for a retry.
}

// NewCluster returns an empty database.
func NewCluster() *Cluster {
	return &Cluster{
		store:  New().(*memoryStore),
		secret: rand.Text(),
		claims: map[store.ClaimKey]store.NodeID{},
	}
}

// Store returns the saved data as a lone server sees it. Its commits are not checked against
// claims.
func (c *Cluster) Store() store.Store { return c.store }

// Connect returns a member that has not yet registered. Closing any member closes the database.
func (c *Cluster) Connect() store.Member { return &member{memoryStore: c.store, cluster: c} }

// member is one node's connection to a Cluster.
type member struct {
	*memoryStore
	cluster *Cluster
	self    store.NodeID
}

// transact runs f while no other call of the registry runs.
func (m *member) transact(ctx context.Context, f func(c *Cluster) error) error {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	if err := m.checkOpen(ctx); err != nil {
		return err
	}
	return f(m.cluster)
}

func (c *Cluster) node(id store.NodeID) *nodeState {
	if i := slices.IndexFunc(c.nodes, func(n *nodeState) bool { return n.ID == id }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}

func (c *Cluster) list() (nodes []store.Node) {
	for _, n := range c.nodes {
		nodes = append(nodes, n.Node)
	}
	return nodes
}

func (m *member) Commit(ctx context.Context, change store.Change) error {
	return m.transact(ctx, func(c *Cluster) error {
		var world *tick.WorldID
		if change.World != nil {
			world = &change.World.Name
		}
		if err := c.fence(m.self, world); err != nil {
			return err
		}
		return m.memoryStore.Commit(ctx, change)
	})
}

// fence refuses a write from a node that has been evicted, or has not claimed the world. The world may
// be nil.
func (c *Cluster) fence(self store.NodeID, world *tick.WorldID) error {
	if c.node(self) == nil {
		return store.ErrEvicted
	}
	if world != nil && c.claims[*world] != self {
		return fmt.Errorf("world %s is not this node's: %w", world, store.ErrConflict)
	}
	return nil
}

func (m *member) Secret(ctx context.Context) ([]byte, error) {
	return []byte(m.cluster.secret), m.checkOpen(ctx)
}

func (m *member) Register(ctx context.Context, url string) (id store.NodeID, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		c.lastNode++
		id = c.lastNode
		m.self = id
		c.nodes = append(c.nodes, &nodeState{Node: store.Node{ID: id, URL: url}})
		if !slices.Contains(c.urls, url) {
			c.urls = append(c.urls, url)
		}
		return nil
	})
	return id, err
}

func (m *member) Renew(ctx context.Context, id store.NodeID, status store.Status) (nodes []store.Node, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		node := c.node(id)
		if node == nil {
			return store.ErrEvicted
		}
		node.Beat++
		node.Status = status
		nodes = c.list()
		return nil
	})
	return nodes, err
}

func (m *member) Nodes(ctx context.Context) (nodes []store.Node, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		nodes = c.list()
		return nil
	})
	return nodes, err
}

func (m *member) URLs(ctx context.Context) (urls []string, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		urls = slices.Clone(c.urls)
		return nil
	})
	return urls, err
}

func (m *member) Evict(ctx context.Context, gone store.Node) error {
	return m.transact(ctx, func(c *Cluster) error {
		if gone.ID == m.self { // A node may always evict itself, whatever its last heartbeat was.
			gone.Beat = math.MaxInt64
		}
		node := c.node(gone.ID)
		if node == nil || node.Beat > gone.Beat {
			return nil
		}
		return m.read(ctx, func() {
			c.nodes = slices.DeleteFunc(c.nodes, func(n *nodeState) bool { return n == node })
			wasItsClaim := func(_ store.ClaimKey, holder store.NodeID) bool { return holder == gone.ID }
			for _, name := range c.claimsWhere(wasItsClaim) {
				c.claims[name] = 0
				if name.Kind == "" || !m.hasDataFor(name) {
					delete(c.claims, name)
				}
			}
		})
	})
}

// hasDataFor reports whether a world has a save, holds a character, or has posts waiting.
func (c *contents) hasDataFor(name tick.WorldID) bool {
	for _, character := range c.characters {
		if character.Holder == name {
			return true
		}
	}
	isForWorld := func(p store.Post) bool { return p.To.World == name }
	return c.worlds[name].Serial > 0 || len(c.postsWhere(isForWorld)) > 0
}

// claimsWhere returns the claimed names for which keep is true, in order.
func (c *Cluster) claimsWhere(keep func(store.ClaimKey, store.NodeID) bool) []store.ClaimKey {
	names := slices.SortedFunc(maps.Keys(c.claims), compareNames)
	return slices.DeleteFunc(names, func(name store.ClaimKey) bool { return !keep(name, c.claims[name]) })
}

func (m *member) Orphans(ctx context.Context, limit int) (names []store.ClaimKey, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		names = c.claimsWhere(func(_ store.ClaimKey, holder store.NodeID) bool { return holder == 0 })
		return nil
	})
	return names[:min(len(names), limit)], err
}

func (m *member) Claimed(ctx context.Context) (names []store.ClaimKey, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		names = c.claimsWhere(func(name store.ClaimKey, holder store.NodeID) bool {
			return holder != 0 && name.Kind != ""
		})
		return nil
	})
	return names, err
}

// NewPosts uses the next Seq as its mark, since here posts are committed in order of Seq.
func (m *member) NewPosts(
	ctx context.Context, id store.NodeID, mark uint64,
) (news []store.News, next uint64, err error) {
	isNew := func(p store.Post) bool { return mark > 0 && uint64(p.Seq) >= mark }
	next = mark
	err = m.transact(ctx, func(c *Cluster) error {
		return m.read(ctx, func() {
			next = uint64(m.lastSeq) + 1
			for _, post := range m.postsWhere(isNew) {
				to := post.To
				holder := c.claims[store.ClaimKey{Kind: to.World.Kind, Key: cmp.Or(to.Player, to.World.Key)}]
				concernsNode := holder == id || holder == 0 && to.Player == ""
				listed := slices.ContainsFunc(news, func(n store.News) bool { return n.To == to })
				if concernsNode && !listed {
					news = append(news, store.News{To: to, Seq: post.Seq})
				}
			}
		})
	})
	return news, next, err
}

func (m *member) Contents(ctx context.Context, name tick.WorldID, visit func(data []byte) error) error {
	return m.Scan(ctx, store.Visitor{
		Row: func(world tick.WorldID, row store.Row) error {
			if world != name {
				return nil
			}
			return visit(row.Data)
		},
		Character: func(character store.Character) error {
			if character.Holder != name {
				return nil
			}
			return visit(character.Data)
		},
	})
}

func (m *member) Date(ctx context.Context) (time.Time, error) {
	return time.Now(), m.checkOpen(ctx)
}
