package memory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// contents is the data of a store. Everything that is read from its maps is sorted first, so that a
// simulation gives the same result on every run.
type contents struct {
	key        []byte
	shapes     map[string]int64
	worlds     map[tick.WorldID]store.WorldRecord
	rows       map[tick.WorldID]map[int64]map[int64][]byte // The keys are world, home and block.
	characters map[string]storedCharacter
	posts      map[string]store.Post // The key is the post's ID.
	links      links
	bans       map[string]store.Ban // The key is the player.
	journals   store.JournalTable

	lastShape, lastSeq int64
}

func newContents() contents {
	return contents{
		shapes:     map[string]int64{},
		worlds:     map[tick.WorldID]store.WorldRecord{},
		rows:       map[tick.WorldID]map[int64]map[int64][]byte{},
		characters: map[string]storedCharacter{},
		posts:      map[string]store.Post{},
		bans:       map[string]store.Ban{},
		journals:   store.JournalTable{},
		links:      links{players: map[string]string{}, accounts: map[string]string{}},
	}
}

// commit checks everything before it writes anything.
func (c *contents) commit(change store.Change) error {
	if w := change.World; w != nil {
		if retry, err := w.Check(c.worlds[w.Name]); retry || err != nil {
			return err
		}
	}
	written := map[string]storedCharacter{}
	for _, character := range change.Characters {
		before, ok := written[character.Player]
		if !ok {
			before = c.characters[character.Player]
		}
		after, ok := before.after(character)
		if !ok {
			return character.Conflict()
		}
		written[character.Player] = after
	}

	if change.World != nil {
		c.changeWorld(change.World)
	}
	maps.Copy(c.characters, written)
	for _, player := range change.Erase {
		delete(c.characters, player)
		c.links.remove(player)
		maps.DeleteFunc(c.posts, func(_ string, p store.Post) bool {
			return player != "" && p.To.Player == player
		})
	}
	for _, post := range change.Posts {
		c.addPost(post)
	}
	for _, id := range change.Taken {
		delete(c.posts, id)
	}
	return nil
}

func (c *contents) changeWorld(w *store.WorldChange) {
	if w.Delete {
		delete(c.worlds, w.Name)
		delete(c.rows, w.Name)
		return
	}
	c.worlds[w.Name] = w.WorldRecord
	for _, row := range w.Rows {
		if row.Data == nil {
			delete(c.rows[w.Name][row.Home], row.Block)
		} else {
			c.setRow(w.Name, row)
		}
	}
}

func (c *contents) setRow(name tick.WorldID, row store.Row) {
	if c.rows[name] == nil {
		c.rows[name] = map[int64]map[int64][]byte{}
	}
	if c.rows[name][row.Home] == nil {
		c.rows[name][row.Home] = map[int64][]byte{}
	}
	c.rows[name][row.Home][row.Block] = row.Data
}

func (c *contents) addPost(post store.Post) (added bool) {
	if _, ok := c.posts[post.ID]; ok {
		return false
	}
	c.lastSeq++
	post.Seq = c.lastSeq
	post.To = post.To.Canonical()
	c.posts[post.ID] = post
	return true
}

func (c *contents) worldNames() []tick.WorldID {
	return slices.SortedFunc(maps.Keys(c.worlds), compareNames)
}

func (c *contents) rowsOf(name tick.WorldID, homes []int64) (rows []store.Row) {
	for _, home := range slices.Compact(slices.Sorted(slices.Values(homes))) {
		blocks := c.rows[name][home]
		for _, block := range slices.Sorted(maps.Keys(blocks)) {
			rows = append(rows, store.Row{Home: home, Block: block, Data: blocks[block]})
		}
	}
	return rows
}

func (c *contents) postsWhere(keep func(store.Post) bool) (posts []store.Post) {
	for _, post := range c.posts {
		if keep(post) {
			posts = append(posts, post)
		}
	}
	slices.SortFunc(posts, func(a, b store.Post) int { return cmp.Compare(a.Seq, b.Seq) })
	return posts
}

func (c *contents) sortedShapes() (shapes []store.Shape) {
	for text, number := range c.shapes {
		shapes = append(shapes, store.Shape{Number: number, Text: text})
	}
	slices.SortFunc(shapes, func(a, b store.Shape) int { return cmp.Compare(a.Number, b.Number) })
	return shapes
}
