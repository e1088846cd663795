// Package memory is a store that never touches the disk. Tests use it in place of SQLite, and the
// simulation uses its Cluster in place of PostgreSQL.
package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// memoryStore is a store.Store that lasts as long as the process.
type memoryStore struct {
	// writerLock is full while someone writes. It is apart from mu so that reads can go on while
	// Replace fills the new contents.
	writerLock chan struct{}

	mu        sync.RWMutex
	closed    bool
	sequences map[int64]int64 // This holds the next number of each sequence.

	certificates map[string][]byte
	contents
}

// New returns an empty store that never touches the disk.
func New() store.Store {
	return &memoryStore{
		writerLock: make(chan struct{}, 1),
		sequences:  map[int64]int64{},
		contents:   newContents(),

		certificates: map[string][]byte{},
	}
}

// read runs f under the read lock, unless the store is closed or ctx has ended.
func (m *memoryStore) read(ctx context.Context, f func()) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.closed {
		return store.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	f()
	return nil
}

// asOnlyWriter runs f while no other writer runs. So f may read the contents without holding mu.
func (m *memoryStore) asOnlyWriter(ctx context.Context, f func() error) error {
	select {
	case m.writerLock <- struct{}{}:
		defer func() { <-m.writerLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if m.closed {
		return store.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f()
}

// checkOpen returns an error if the store is closed or ctx has ended.
func (m *memoryStore) checkOpen(ctx context.Context) error { return m.read(ctx, func() {}) }

// write runs f with readers and other writers locked out.
func (m *memoryStore) write(ctx context.Context, f func() error) error {
	return m.asOnlyWriter(ctx, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return f()
	})
}

func (m *memoryStore) Commit(ctx context.Context, change store.Change) error {
	return m.write(ctx, func() error { return m.commit(change) })
}

func (m *memoryStore) World(
	ctx context.Context, name tick.WorldID,
) (world store.WorldRecord, rows []store.Row, err error) {
	err = m.read(ctx, func() {
		world = m.worlds[name]
		rows = m.rowsOf(name, []int64{0})
	})
	world.Name = name
	return world, rows, err
}

func (m *memoryStore) Worlds(ctx context.Context, kind string) (names []tick.WorldID, err error) {
	err = m.read(ctx, func() {
		names = slices.DeleteFunc(m.worldNames(), func(n tick.WorldID) bool { return n.Kind != kind })
	})
	return names, err
}

func (m *memoryStore) Kinds(ctx context.Context) (kinds []string, err error) {
	err = m.read(ctx, func() {
		for _, name := range m.worldNames() {
			kinds = append(kinds, name.Kind)
		}
	})
	return slices.Compact(kinds), err
}

func (m *memoryStore) Rows(ctx context.Context, name tick.WorldID, homes []int64) (rows []store.Row, err error) {
	err = m.read(ctx, func() { rows = m.rowsOf(name, homes) })
	return rows, err
}

func (m *memoryStore) Character(ctx context.Context, player string) (character store.Character, err error) {
	err = m.read(ctx, func() { character = m.characters[player].joined() })
	character.Player = player
	return character, err
}

func (m *memoryStore) Held(ctx context.Context, name tick.WorldID) (held []store.Character, err error) {
	err = m.read(ctx, func() {
		for _, character := range m.characters {
			if character.Holder == name && name.Kind != "" {
				held = append(held, character.joined())
			}
		}
	})
	slices.SortFunc(held, func(a, b store.Character) int { return cmp.Compare(a.Player, b.Player) })
	return held, err
}

func (m *memoryStore) Holders(ctx context.Context) (names []tick.WorldID, err error) {
	err = m.read(ctx, func() {
		for _, character := range m.characters {
			if character.Holder.Kind != "" {
				names = append(names, character.Holder)
			}
		}
	})
	slices.SortFunc(names, compareNames)
	return slices.Compact(names), err
}

func (m *memoryStore) Posts(
	ctx context.Context, to tick.Address, after int64, limit int,
) (posts []store.Post, err error) {
	err = m.read(ctx, func() {
		posts = m.postsWhere(func(p store.Post) bool { return p.To == to.Canonical() && p.Seq > after })
	})
	return posts[:min(len(posts), max(limit, 0))], err
}

func (m *memoryStore) CountPosts(ctx context.Context, to tick.Address) (count int, err error) {
	err = m.read(ctx, func() {
		count = len(m.postsWhere(func(p store.Post) bool { return p.To == to.Canonical() }))
	})
	return count, err
}

func (m *memoryStore) Redirect(ctx context.Context, id string, with store.Post) error {
	return m.write(ctx, func() error {
		if _, stored := m.posts[id]; stored {
			delete(m.posts, id)
			m.addPost(with)
		}
		return nil
	})
}

func (m *memoryStore) Addressees(ctx context.Context) (names []tick.WorldID, err error) {
	err = m.read(ctx, func() {
		for _, post := range m.posts {
			if post.To.World != (tick.WorldID{}) {
				names = append(names, post.To.World)
			}
		}
	})
	slices.SortFunc(names, compareNames)
	return slices.Compact(names), err
}

func (m *memoryStore) Shapes(ctx context.Context) (shapes []store.Shape, err error) {
	err = m.read(ctx, func() { shapes = m.sortedShapes() })
	return shapes, err
}

func (m *memoryStore) AddShapes(ctx context.Context, texts []string) error {
	return m.write(ctx, func() error {
		for _, text := range texts {
			if m.shapes[text] == 0 {
				m.lastShape++
				m.shapes[text] = m.lastShape
			}
		}
		return nil
	})
}

func (m *memoryStore) DropShapes(ctx context.Context, numbers []int64) error {
	return m.write(ctx, func() error {
		maps.DeleteFunc(m.shapes, func(_ string, number int64) bool { return slices.Contains(numbers, number) })
		return nil
	})
}

func (m *memoryStore) Key(ctx context.Context, fresh []byte) (key []byte, err error) {
	err = m.write(ctx, func() error {
		if len(m.key) == 0 {
			m.key = fresh
		}
		key = m.key
		return nil
	})
	return key, err
}

func (m *memoryStore) SetKey(ctx context.Context, key []byte) error {
	return m.write(ctx, func() error {
		m.key = key
		return nil
	})
}

func (m *memoryStore) Close() error {
	return m.write(context.Background(), func() error {
		m.closed = true
		return nil
	})
}

func compareNames(a, b tick.WorldID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
}
