package tmx

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
)

// Properties holds custom properties. A value is a string, a float64, a bool, a Properties or a
// []any. Maps and lists are shared, so they must not be changed once they have been read.
type Properties = map[string]any

func (f *file) properties(owner *node) Properties {
	return f.members(owner.get("properties"), owner.get("propertytypes"))
}

// members reads a list of properties. Old JSON files have an object of bare values instead, with
// their types in a separate node.
func (f *file) members(n, types *node) Properties {
	if len(n.children()) == 0 {
		return nil
	}
	p := Properties{}
	if n.kind == jsonObject {
		typeOf := byName(types)
		for _, kid := range n.kids {
			kind := ""
			if stated := typeOf[kid.name]; stated != nil {
				kind = stated.text
			}
			p[kid.name] = f.value(kid.name, kind, kid)
		}
		return p
	}
	for _, kid := range n.kids {
		if kid.kind == jsonObject || kid.name == "property" {
			p[kid.str("name")] = f.typed(kid.str("name"), kid)
		}
	}
	return p
}

func byName(n *node) map[string]*node {
	kids := map[string]*node{}
	for _, kid := range n.children() {
		kids[kid.name] = kid
	}
	return kids
}

// typed reads a property or an item of a list: a node with a type and a value.
func (f *file) typed(name string, n *node) any {
	return f.complete(n, f.classes[classKey{n.str("propertytype"), asProperty}], f.stated(name, n))
}

// stated reads the value that a property states itself, without the defaults of its class.
func (f *file) stated(name string, n *node) any {
	if value := n.get("value"); value != nil {
		return f.value(name, n.str("type"), value)
	}
	if n.kind != xmlElement {
		return f.value(name, n.str("type"), &node{at: n.at, kind: plainText})
	}
	return f.value(name, n.str("type"), n)
}

func (f *file) value(name, kind string, n *node) any {
	switch {
	case kind == "string", kind == "color", kind == "file":
		return n.text
	case n.kind == jsonObject:
		return overlay(Properties{}, f.members(n, nil))
	case kind == "class":
		return overlay(Properties{}, f.properties(n))
	case kind == "list", n.kind == jsonArray:
		return f.items(name, n)
	case kind == "bool", n.kind == jsonBool:
		return n.text != "" && f.parseBool(n, fmt.Sprintf("property %q", name), n.text)
	case kind == "int", kind == "float", kind == "object", n.kind == jsonNumber:
		x, err := strconv.ParseFloat(strings.TrimSpace(n.text), 64)
		if n.text != "" && err != nil || !(math.Abs(x) <= math.MaxFloat64) {
			f.fail(n, "property %q is %.40q, which is not a finite number", name, n.text)
		}
		return x
	}
	return n.text
}

func (f *file) items(name string, n *node) []any {
	items := []any{}
	for _, kid := range n.kids {
		switch {
		case kid.name == "item", kid.kind == jsonObject && kid.get("type") != nil:
			items = append(items, f.typed(name, kid))
		case n.kind == jsonArray:
			items = append(items, f.value(name, "", kid))
		}
	}
	return items
}

// overlay returns the properties of both base and top. Where both have one, top wins.
func overlay(base, top Properties) Properties {
	if len(top) == 0 {
		return base
	}
	if len(base) == 0 {
		return top
	}
	merged := maps.Clone(base)
	maps.Copy(merged, top)
	return merged
}

// solidity returns what the property solid says, or inherited if there is none. Old files have it
// as a string.
func solidity(p Properties, inherited bool) (bool, error) {
	value := p["solid"]
	switch value {
	case nil:
		return inherited, nil
	case true, "true":
		return true, nil
	case false, "false":
		return false, nil
	default:
		return false, fmt.Errorf(`property "solid" is %#v; make it a bool`, value)
	}
}
