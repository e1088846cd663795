package tmx

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/space"
)

// Tileset is a sheet of tiles of one size, or a collection of images.
type Tileset struct {
	Name string
	File string // The map's own file, if the tileset is embedded in it.

	sheet        picture // The sheet has no path in a collection of images.
	size, offset space.Vec
	// The fraction of a tile object's box that is left of and above its x and y.
	anchor                   space.Vec
	columns, margin, spacing int
	toGrid, keepAspect       bool
	tiles                    map[int]*tileInfo
}

// tileInfo is what a tileset says of one tile.
type tileInfo struct {
	class      string
	stated     Properties // The properties that the tile states itself.
	properties Properties // The stated properties, with the defaults of the tile's class.
	shapes     []*Object
	frames     []frame
	picture    picture   // The tile's own image, in a collection of images.
	from, size space.Vec // The part of that image that the tile shows.
}

type frame struct{ tile, milliseconds int }

type picture struct {
	path string
	size space.Vec
	key  string // The colour that is drawn as transparent.
}

var anchors = map[string]space.Vec{
	"topleft":     {},
	"top":         {X: 0.5},
	"topright":    {X: 1},
	"left":        {Y: 0.5},
	"center":      {X: 0.5, Y: 0.5},
	"right":       {X: 1, Y: 0.5},
	"bottomleft":  {Y: 1},
	"bottom":      {X: 0.5, Y: 1},
	"bottomright": {X: 1, Y: 1},
}

func (f *file) tilesets(nodes []*node) (sets Tilesets) {
	for _, n := range nodes {
		first := f.integer(n, "firstgid", 0)
		if first < 1 {
			f.fail(n, "a tileset needs a firstgid of 1 or more")
		}
		if f.err != nil {
			return nil
		}
		source := n.str("source")
		if source == "" {
			sets = append(sets, Numbered{uint32(first), f.tileset(n)})
			continue
		}
		set, err := read(f.loader, f.resolve(source), "tileset", (*file).tileset)
		if err != nil {
			f.fail(n, "%w", err)
			continue
		}
		sets = append(sets, Numbered{uint32(first), set})
	}
	slices.SortStableFunc(sets, func(a, b Numbered) int { return cmp.Compare(a.First, b.First) })
	return sets
}

func (f *file) tileset(n *node) *Tileset {
	t := &Tileset{
		Name:       n.str("name"),
		File:       f.path,
		sheet:      f.picture(n),
		size:       f.vec(n, "tilewidth", "tileheight", space.Vec{}),
		offset:     f.vec(n.get("tileoffset"), "x", "y", space.Vec{}),
		anchor:     anchors["bottomleft"],
		columns:    f.integer(n, "columns", 0),
		margin:     f.integer(n, "margin", 0),
		spacing:    f.integer(n, "spacing", 0),
		toGrid:     n.str("tilerendersize") == "grid",
		keepAspect: n.str("fillmode") == "preserve-aspect-fit",
		tiles:      map[int]*tileInfo{},
	}
	if anchor, ok := anchors[n.str("objectalignment")]; ok {
		t.anchor = anchor
	}
	if t.sheet.path != "" && (t.size.X < 1 || t.size.Y < 1 || t.margin < 0 || t.spacing < 0) {
		f.fail(n,
			"tileset %q needs a tilewidth and tileheight of 1 or more, and no negative margin or spacing",
			t.Name)
	} else if t.sheet.path != "" && t.columns <= 0 {
		t.columns = int((t.sheet.size.X + float64(t.spacing-t.margin)) / (t.size.X + float64(t.spacing)))
	}

	for _, tile := range n.list("tile", "tiles") {
		t.tiles[f.tileID(tile)] = f.tileInfo(tile)
	}
	types := byName(n.get("tilepropertytypes"))
	for _, old := range n.get("tileproperties").children() {
		id := int(f.parseNumber(old, "a tile's id", old.name))
		t.tiles[id] = cmp.Or(t.tiles[id], &tileInfo{})
		f.describe(old, t.tiles[id], f.members(old, types[old.name]))
	}
	return t
}

func (f *file) tileID(n *node) int {
	if n.kind == jsonObject && n.name != "" { // Old JSON files key tiles by id.
		return int(f.parseNumber(n, "a tile's id", n.name))
	}
	return f.integer(n, "id", 0)
}

func (f *file) tileInfo(n *node) *tileInfo {
	t := &tileInfo{class: n.class(), picture: f.picture(n)}
	f.describe(n, t, f.properties(n))
	t.from = f.vec(n, "x", "y", space.Vec{})
	t.size = f.vec(n, "width", "height", t.picture.size)
	group := n.get("objectgroup")
	t.shapes = f.objects(group, nil, f.vec(group, "offsetx", "offsety", space.Vec{}))
	for _, step := range n.get("animation").children() {
		t.frames = append(t.frames, frame{f.integer(step, "tileid", 0), f.integer(step, "duration", 0)})
	}
	return t
}

func (f *file) describe(n *node, t *tileInfo, stated Properties) {
	t.stated = stated
	t.properties = f.withDefaults(n, f.classes[classKey{t.class, asTile}], stated)
}

// picture reads the image of a tileset, a tile or a layer.
func (f *file) picture(owner *node) picture {
	p := picture{
		owner.str("image"), f.vec(owner, "imagewidth", "imageheight", space.Vec{}),
		owner.str("transparentcolor"),
	}
	if n := owner.get("image"); n != nil && n.kind == xmlElement {
		p = picture{n.str("source"), f.vec(n, "width", "height", space.Vec{}), n.str("trans")}
	}
	if p.path != "" {
		p.path = f.resolve(p.path)
	}
	return p
}
