package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

func (m *memoryStore) Replace(ctx context.Context, overwrite bool, fill func(put store.Visitor) error) error {
	return m.asOnlyWriter(ctx, func() error {
		inUse := len(m.worlds)+len(m.characters)+len(m.links.players)+len(m.bans)+len(m.posts) > 0
		if inUse && !overwrite {
			return store.ErrNotEmpty
		}
		next := newContents()
		next.key = m.key
		next.lastShape = m.lastShape
		next.lastSeq = m.lastSeq
		if err := store.Fill(ctx, filler{&next}, fill); err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.contents = next
		return nil
	})
}

// filler is a store.Filler. It may overwrite a thing that is given twice, because Replace then
// fails and throws the new contents away.
type filler struct{ *contents }

func (f filler) SetKey(key []byte) error {
	f.key = key
	return nil
}

func (f filler) AddShape(s store.Shape) (bool, error) {
	taken := f.shapes[s.Text] != 0 || slices.Contains(slices.Collect(maps.Values(f.shapes)), s.Number)
	f.shapes[s.Text] = s.Number
	f.lastShape = max(f.lastShape, s.Number)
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
	f.characters[c.Player] = storedCharacter{Character: c}
	return !taken, nil
}

func (f filler) AddLink(l store.AccountLink) (bool, error) { return f.links.add(l), nil }

func (f filler) AddBan(b store.Ban) (bool, error) {
	_, taken := f.bans[b.Player]
	f.bans[b.Player] = b
	return !taken, nil
}

func (f filler) AddPost(p store.Post) (bool, error) { return f.addPost(p), nil }
