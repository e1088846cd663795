package store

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
)

// Member is one node's way to a cluster's database.
type Member interface {
	Store
	Registry
}

// MemoryCluster is a cluster's database that never touches the disk.
type MemoryCluster struct {
	store  *memory
	secret string

	mu       sync.Mutex // held for each whole call, and taken before the store's
	nodes    []*memoryNode
	urls     []string
	claims   map[ClaimKey]NodeID // 0 for an orphan
	lastNode NodeID
	lastMail int64
}

type memoryNode struct {
	Node
	mail     []Mail
	batch    int64
	outcomes []Outcome // of that batch
}

// NewMemoryCluster returns one that is empty.
func NewMemoryCluster() *MemoryCluster {
	return &MemoryCluster{store: NewMemory().(*memory), secret: rand.Text(), claims: map[ClaimKey]NodeID{}}
}

// Store returns the saves with no fence before them, as a lone server has them.
func (c *MemoryCluster) Store() Store { return c.store }

// Connect returns a member that has yet to enrol. Closing it closes all.
func (c *MemoryCluster) Connect() Member { return &memoryMember{memory: c.store, cluster: c} }

type memoryMember struct {
	*memory
	cluster *MemoryCluster
	self    NodeID
}

// transact runs f alone.
func (m *memoryMember) transact(ctx context.Context, f func(c *MemoryCluster) error) error {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	if err := m.read(ctx, func() {}); err != nil {
		return err
	}
	return f(m.cluster)
}

// fenced runs f alone, unless a node has been expelled.
func (m *memoryMember) fenced(ctx context.Context, id NodeID, f func(c *MemoryCluster, node *memoryNode) error) error {
	return m.transact(ctx, func(c *MemoryCluster) error {
		if node := c.node(id); node != nil {
			return f(c, node)
		}
		return ErrEvicted
	})
}

func (c *MemoryCluster) node(id NodeID) *memoryNode {
	if i := slices.IndexFunc(c.nodes, func(n *memoryNode) bool { return n.ID == id }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}

func (c *MemoryCluster) list() (nodes []Node) {
	for _, n := range c.nodes {
		nodes = append(nodes, n.Node)
	}
	return nodes
}

func (m *memoryMember) Commit(ctx context.Context, change Change) error {
	return m.transact(ctx, func(c *MemoryCluster) error {
		if c.node(m.self) == nil {
			return ErrEvicted
		}
		if w := change.World; w != nil && c.claims[w.Name] != m.self {
			return fmt.Errorf("world %s is not this node's: %w", w.Name, ErrConflict)
		}
		return m.memory.Commit(ctx, change)
	})
}

func (m *memoryMember) Secret(ctx context.Context) ([]byte, error) {
	return []byte(m.cluster.secret), m.read(ctx, func() {})
}

func (m *memoryMember) Register(ctx context.Context, url string) (id NodeID, err error) {
	err = m.transact(ctx, func(c *MemoryCluster) error {
		c.lastNode++
		id, m.self = c.lastNode, c.lastNode
		c.nodes = append(c.nodes, &memoryNode{Node: Node{ID: id, URL: url}})
		if !slices.Contains(c.urls, url) {
			c.urls = append(c.urls, url)
		}
		return nil
	})
	return id, err
}

func (m *memoryMember) Renew(ctx context.Context, id NodeID, status Status) (nodes []Node, err error) {
	err = m.fenced(ctx, id, func(c *MemoryCluster, node *memoryNode) error {
		node.Beat, node.Status = node.Beat+1, status
		nodes = c.list()
		return nil
	})
	return nodes, err
}

func (m *memoryMember) Nodes(ctx context.Context) (nodes []Node, err error) {
	err = m.transact(ctx, func(c *MemoryCluster) error { nodes = c.list(); return nil })
	return nodes, err
}

func (m *memoryMember) URLs(ctx context.Context) (urls []string, err error) {
	err = m.transact(ctx, func(c *MemoryCluster) error { urls = slices.Clone(c.urls); return nil })
	return urls, err
}

func (m *memoryMember) Evict(ctx context.Context, gone Node) error {
	return m.transact(ctx, func(c *MemoryCluster) error {
		if gone.ID == m.self {
			gone.Beat = math.MaxInt64
		}
		node := c.node(gone.ID)
		if node == nil || node.Beat > gone.Beat {
			return nil
		}
		return m.read(ctx, func() {
			c.nodes = slices.DeleteFunc(c.nodes, func(n *memoryNode) bool { return n == node })
			for _, name := range c.names(func(_ ClaimKey, holder NodeID) bool { return holder == gone.ID }) {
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
	return c.worlds[name].Serial > 0 || len(c.postsWhere(func(p Post) bool { return p.To.World == name })) > 0
}

func (c *MemoryCluster) names(keep func(ClaimKey, NodeID) bool) []ClaimKey {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(c.claims), compareNames), func(name ClaimKey) bool { return !keep(name, c.claims[name]) })
}

func (m *memoryMember) Orphans(ctx context.Context, limit int) (names []ClaimKey, err error) {
	err = m.transact(ctx, func(c *MemoryCluster) error {
		names = c.names(func(_ ClaimKey, holder NodeID) bool { return holder == 0 })
		return nil
	})
	return names[:min(len(names), limit)], err
}

func (m *memoryMember) Claimed(ctx context.Context) (names []ClaimKey, err error) {
	err = m.transact(ctx, func(c *MemoryCluster) error {
		names = c.names(func(name ClaimKey, holder NodeID) bool { return holder != 0 && name.Kind != "" })
		return nil
	})
	return names, err
}

// NewPosts has for its mark the next Seq, since posts are committed in order here.
func (m *memoryMember) NewPosts(ctx context.Context, id NodeID, mark uint64) (news []News, next uint64, err error) {
	next = mark
	err = m.transact(ctx, func(c *MemoryCluster) error {
		return m.read(ctx, func() {
			next = uint64(m.lastSeq) + 1
			for _, post := range m.postsWhere(func(p Post) bool { return mark > 0 && uint64(p.Seq) >= mark }) {
				holder := c.claims[ClaimKey{Kind: post.To.World.Kind, Key: cmp.Or(post.To.Player, post.To.World.Key)}]
				told := slices.ContainsFunc(news, func(n News) bool { return n.To == post.To })
				if !told && (holder == id || holder == 0 && post.To.Player == "") {
					news = append(news, News{post.To, post.Seq})
				}
			}
		})
	})
	return news, next, err
}

func (m *memoryMember) Contents(ctx context.Context, name tick.WorldID, visit func(data []byte) error) error {
	return m.Scan(ctx, Visitor{
		Row: func(world tick.WorldID, row Row) error {
			if world != name {
				return nil
			}
			return visit(row.Data)
		},
		Character: func(character Character) error {
			if character.Holder != name {
				return nil
			}
			return visit(character.Data)
		},
	})
}

func (m *memoryMember) Date(ctx context.Context) (time.Time, error) {
	return time.Now(), m.read(ctx, func() {})
}
