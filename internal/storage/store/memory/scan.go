package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Scan lists its calls before it makes any, so that a visitor may use the store.
func (m *memoryStore) Scan(ctx context.Context, visit store.Visitor) error {
	var calls []func() error
	var total int
	err := m.read(ctx, func() {
		if len(m.key) > 0 {
			calls = plan(calls, visit.Key, m.key)
		}
		calls = plan(calls, visit.Shape, m.sortedShapes()...)
		for _, name := range m.worldNames() {
			rows := m.rowsOf(name, slices.Collect(maps.Keys(m.rows[name])))
			total += 1 + len(rows)
			calls = plan(calls, visit.World, m.worlds[name])
			if visit.Row != nil {
				calls = plan(calls, func(row store.Row) error { return visit.Row(name, row) }, rows...)
			}
		}
		for _, player := range slices.Sorted(maps.Keys(m.characters)) {
			calls = plan(calls, visit.Character, m.characters[player])
		}
		for _, account := range slices.Sorted(maps.Keys(m.links.players)) {
			calls = plan(calls, visit.Link, store.AccountLink{Account: account, Player: m.links.players[account]})
		}
		for _, player := range slices.Sorted(maps.Keys(m.bans)) {
			calls = plan(calls, visit.Ban, m.bans[player])
		}
		calls = plan(calls, visit.Post, m.postsWhere(func(store.Post) bool { return true })...)
		total += len(m.characters) + len(m.links.players) + len(m.bans) + len(m.posts)
	})
	if err != nil {
		return err
	}
	if visit.Total != nil {
		visit.Total(int64(total))
	}
	for _, call := range calls {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

func plan[T any](calls []func() error, visit func(T) error, values ...T) []func() error {
	if visit != nil {
		for _, value := range values {
			calls = append(calls, func() error { return visit(value) })
		}
	}
	return calls
}

func (m *memoryStore) Replace(ctx context.Context, overwrite bool, fill func(put store.Visitor) error) error {
	return m.inTurn(ctx, func() error {
		if !overwrite && len(m.worlds)+len(m.characters)+len(m.links.players)+len(m.bans)+len(m.posts) > 0 {
			return store.ErrNotEmpty
		}
		next := newContents()
		next.key, next.lastShape, next.lastSeq = m.key, m.lastShape, m.lastSeq
		if err := store.Fill(ctx, filler{&next}, fill); err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.contents = next
		return nil
	})
}

// filler may overwrite what is given twice, since its contents are then thrown away.
type filler struct{ *contents }

func (f filler) SetKey(key []byte) error {
	f.key = key
	return nil
}

func (f filler) AddShape(s store.Shape) (bool, error) {
	taken := f.shapes[s.Text] != 0 || slices.Contains(slices.Collect(maps.Values(f.shapes)), s.Number)
	f.shapes[s.Text], f.lastShape = s.Number, max(f.lastShape, s.Number)
	return !taken, nil
}

func (f filler) AddWorld(w store.WorldRecord) (bool, error) {
	_, taken := f.worlds[w.Name]
	f.worlds[w.Name] = w
	return !taken, nil
}

func (f filler) HasWorld(name tick.WorldID) (bool, error) {
	return f.worlds[name].Serial > 0, nil
}

func (f filler) AddRow(name tick.WorldID, r store.Row) (bool, error) {
	_, taken := f.rows[name][r.Home][r.Block]
	if r.Data == nil {
		r.Data = []byte{}
	}
	f.setRow(name, r)
	return !taken, nil
}

func (f filler) AddCharacter(c store.Character) (bool, error) {
	_, taken := f.characters[c.Player]
	f.characters[c.Player] = c
	return !taken, nil
}

func (f filler) AddLink(l store.AccountLink) (bool, error) { return f.links.add(l), nil }

func (f filler) AddPost(p store.Post) (bool, error) { return f.addPost(p), nil }
