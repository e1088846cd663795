package tmx

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// projectExtension is the extension of a project's file, which holds the default properties of
// classes. A map stores neither those defaults nor the name of its project.

const projectExtension = ".tiled-project"

// FindProject returns the project file in the map's folder or the nearest above it, or "" if there
// is none. A folder that cannot be listed has none.
func FindProject(fsys fs.FS, name string) (string, error) {
	for folder := path.Dir(slashed(name)); ; folder = path.Dir(folder) {
		entries, _ := fs.ReadDir(fsys, folder)
		var found []string
		for _, entry := range entries {
			// On some disks macOS leaves a ._ twin of each file.
			hidden := strings.HasPrefix(entry.Name(), ".")
			if !hidden && !entry.IsDir() && strings.EqualFold(path.Ext(entry.Name()), projectExtension) {
				found = append(found, path.Join(folder, entry.Name()))
			}
		}
		switch {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return "", fmt.Errorf("%s: it may belong to any of the projects %s; "+
				"name one, with tiled.LoadInProject or --project",
				name, strings.Join(found, ", "))
		case folder == path.Dir(folder):
			return "", nil
		}
	}
}

// The things that can have a class, as a project's useAs calls them.
const (
	asProperty = "property"
	asMap      = "map"
	asLayer    = "layer"
	asObject   = "object"
	asTile     = "tile"
)

// classKey identifies a class. Two classes may have the same name if they are for different things.
type classKey struct{ name, use string }

// class is a custom class of a project.
type class struct {
	defaults Properties
	inner    map[string]*class // The classes of those members that are classes themselves.
	size     int               // The number of defaults, at every depth.
}

// project holds the classes that a map may use.
type project struct{ classes map[classKey]*class }

// projectReader reads each class once, after those of its members.
type projectReader struct {
	*file
	nodes map[classKey]*node
	made  map[*node]*class
	open  []*node
}

func (f *file) readProject(n *node) *project {
	r := projectReader{file: f, nodes: map[classKey]*node{}, made: map[*node]*class{}}
	var keys []classKey
	for _, t := range n.get("propertyTypes").children() {
		// This is an enum, whose values a map states in full.
		if t.get("members") == nil || t.str("name") == "" {
			continue
		}
		f.choice(t, "type", "class")
		uses := t.get("useAs") // Tiled 1.8 does not write this.
		for _, use := range []string{asProperty, asMap, asLayer, asObject, asTile} {
			key := classKey{t.str("name"), use}
			allowed := uses == nil || slices.ContainsFunc(uses.kids, func(kid *node) bool {
				return kid.text == use
			})
			if allowed && r.nodes[key] == nil {
				r.nodes[key] = t
				keys = append(keys, key)
			}
		}
	}
	p := &project{classes: map[classKey]*class{}}
	for _, key := range keys {
		p.classes[key] = r.class(r.nodes[key])
	}
	return p
}

func (r *projectReader) class(n *node) *class {
	switch {
	case n == nil || r.err != nil:
		return nil
	case r.made[n] != nil:
		return r.made[n]
	case slices.Contains(r.open, n):
		r.fail(n, "class %q is a member of itself", n.str("name"))
		return nil
	case !r.countNode(n.at, len(r.open)):
		return nil
	}
	r.open = append(r.open, n)
	c := &class{defaults: Properties{}, inner: map[string]*class{}}
	for _, member := range n.get("members").children() {
		name := member.str("name")
		inner := r.class(r.nodes[classKey{member.str("propertyType"), asProperty}])
		c.defaults[name] = r.complete(member, inner, r.typed(name, member))
		c.size++
		if inner != nil && r.err == nil {
			c.inner[name] = inner
			c.size += inner.size
		}
	}
	r.open = r.open[:len(r.open)-1]
	r.made[n] = c
	return c
}

// complete fills in the members that the value of a class does not state, at every depth. c may be
// nil.
func (f *file) complete(n *node, c *class, value any) any {
	stated, isClass := value.(Properties)
	if c == nil || !isClass || !f.countCopies(n, c.size) {
		return value
	}
	whole := maps.Clone(c.defaults)
	for name, member := range stated {
		whole[name] = f.complete(n, c.inner[name], member)
	}
	return whole
}

// withDefaults lays properties over the defaults of a class, which may be nil.
func (f *file) withDefaults(n *node, c *class, p Properties) Properties {
	if c == nil || !f.countCopies(n, c.size) {
		return p
	}
	return overlay(c.defaults, p)
}
