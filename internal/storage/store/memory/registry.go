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

// Cluster is a cluster's database that never touches the disk.
type Cluster struct {
	store  *memoryStore
	secret string

	mu       sync.Mutex // held for each whole call, and taken before the store's
	nodes    []*nodeState
	urls     []string
	claims   map[store.ClaimKey]store.NodeID // 0 for an orphan
	lastNode store.NodeID
	lastMail int64
}

type nodeState struct {
	store.Node
	mail     []store.Mail
	batch    int64
	outcomes []store.Outcome // of that batch
}

// NewCluster returns one that is empty.
func NewCluster() *Cluster {
	return &Cluster{store: New().(*memoryStore), secret: rand.Text(), claims: map[store.ClaimKey]store.NodeID{}}
}

// Store returns the saves with no fence before them, as a lone server has them.
func (c *Cluster) Store() store.Store { return c.store }

// Connect returns a member that has yet to enrol. Closing it closes all.
func (c *Cluster) Connect() store.Member { return &member{memoryStore: c.store, cluster: c} }

type member struct {
	*memoryStore
	cluster *Cluster
	self    store.NodeID
}

// transact runs f alone.
func (m *member) transact(ctx context.Context, f func(c *Cluster) error) error {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	if err := m.read(ctx, func() {}); err != nil {
		return err
	}
	return f(m.cluster)
}

// fenced runs f alone, unless a node has been expelled.
func (m *member) fenced(ctx context.Context, id store.NodeID, f func(c *Cluster, node *nodeState) error) error {
	return m.transact(ctx, func(c *Cluster) error {
		if node := c.node(id); node != nil {
			return f(c, node)
		}
		return store.ErrEvicted
	})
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
		if c.node(m.self) == nil {
			return store.ErrEvicted
		}
		if w := change.World; w != nil && c.claims[w.Name] != m.self {
			return fmt.Errorf("world %s is not this node's: %w", w.Name, store.ErrConflict)
		}
		return m.memoryStore.Commit(ctx, change)
	})
}

func (m *member) Secret(ctx context.Context) ([]byte, error) {
	return []byte(m.cluster.secret), m.read(ctx, func() {})
}

func (m *member) Register(ctx context.Context, url string) (id store.NodeID, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		c.lastNode++
		id, m.self = c.lastNode, c.lastNode
		c.nodes = append(c.nodes, &nodeState{Node: store.Node{ID: id, URL: url}})
		if !slices.Contains(c.urls, url) {
			c.urls = append(c.urls, url)
		}
		return nil
	})
	return id, err
}

func (m *member) Renew(ctx context.Context, id store.NodeID, status store.Status) (nodes []store.Node, err error) {
	err = m.fenced(ctx, id, func(c *Cluster, node *nodeState) error {
		node.Beat, node.Status = node.Beat+1, status
		nodes = c.list()
		return nil
	})
	return nodes, err
}

func (m *member) Nodes(ctx context.Context) (nodes []store.Node, err error) {
	err = m.transact(ctx, func(c *Cluster) error { nodes = c.list(); return nil })
	return nodes, err
}

func (m *member) URLs(ctx context.Context) (urls []string, err error) {
	err = m.transact(ctx, func(c *Cluster) error { urls = slices.Clone(c.urls); return nil })
	return urls, err
}

func (m *member) Evict(ctx context.Context, gone store.Node) error {
	return m.transact(ctx, func(c *Cluster) error {
		if gone.ID == m.self {
			gone.Beat = math.MaxInt64
		}
		node := c.node(gone.ID)
		if node == nil || node.Beat > gone.Beat {
			return nil
		}
		return m.read(ctx, func() {
			c.nodes = slices.DeleteFunc(c.nodes, func(n *nodeState) bool { return n == node })
			for _, name := range c.names(func(_ store.ClaimKey, holder store.NodeID) bool { return holder == gone.ID }) {
				c.claims[name] = 0
				if name.Kind == "" || !m.hasAnythingOf(name) {
					delete(c.claims, name)
				}
			}
		})
	})
}

func (c *contents) hasAnythingOf(name tick.WorldID) bool {
	for _, character := range c.characters {
		if character.Holder == name {
			return true
		}
	}
	return c.worlds[name].Serial > 0 || len(c.postsWhere(func(p store.Post) bool { return p.To.World == name })) > 0
}

func (c *Cluster) names(keep func(store.ClaimKey, store.NodeID) bool) []store.ClaimKey {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(c.claims), compareNames), func(name store.ClaimKey) bool { return !keep(name, c.claims[name]) })
}

func (m *member) Orphans(ctx context.Context, limit int) (names []store.ClaimKey, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		names = c.names(func(_ store.ClaimKey, holder store.NodeID) bool { return holder == 0 })
		return nil
	})
	return names[:min(len(names), limit)], err
}

func (m *member) Claimed(ctx context.Context) (names []store.ClaimKey, err error) {
	err = m.transact(ctx, func(c *Cluster) error {
		names = c.names(func(name store.ClaimKey, holder store.NodeID) bool { return holder != 0 && name.Kind != "" })
		return nil
	})
	return names, err
}

// NewPosts has for its mark the next Seq, since posts are committed in order here.
func (m *member) NewPosts(ctx context.Context, id store.NodeID, mark uint64) (news []store.News, next uint64, err error) {
	next = mark
	err = m.transact(ctx, func(c *Cluster) error {
		return m.read(ctx, func() {
			next = uint64(m.lastSeq) + 1
			for _, post := range m.postsWhere(func(p store.Post) bool { return mark > 0 && uint64(p.Seq) >= mark }) {
				holder := c.claims[store.ClaimKey{Kind: post.To.World.Kind, Key: cmp.Or(post.To.Player, post.To.World.Key)}]
				told := slices.ContainsFunc(news, func(n store.News) bool { return n.To == post.To })
				if !told && (holder == id || holder == 0 && post.To.Player == "") {
					news = append(news, store.News{To: post.To, Seq: post.Seq})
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
	return time.Now(), m.read(ctx, func() {})
}
