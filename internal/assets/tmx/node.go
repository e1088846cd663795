package tmx

// node is an XML element or attribute, or a JSON value. Its methods treat nil as an empty node.
type node struct {
	name string
	text string
	// An element's attributes and then its elements, an object's members, or an array's items.
	kids []*node
	at   int // The node's offset in the file.
	kind nodeKind
}

type nodeKind uint8

const (
	xmlElement nodeKind = iota
	plainText           // An XML attribute or a JSON string.
	jsonNumber
	jsonBool
	jsonObject
	jsonArray
	// A layer's cells, from <tile> elements or a JSON array. The node's text has them, separated by
	// commas.
	cellList
)

func (n *node) get(name string) *node {
	for _, kid := range n.children() {
		if kid.name == name {
			return kid
		}
	}
	return nil
}

func (n *node) str(name string) string {
	if v := n.get(name); v != nil {
		return v.text
	}
	return ""
}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	return n.kids
}

// list returns the XML elements with a tag, or what JSON has under a key.
func (n *node) list(tag, key string) (items []*node) {
	if n != nil && n.kind == jsonObject {
		return n.get(key).children()
	}
	for _, kid := range n.children() {
		if kid.name == tag && kid.kind == xmlElement {
			items = append(items, kid)
		}
	}
	return items
}

// class returns the field that Tiled 1.9 called class, and every other version calls type.
func (n *node) class() string {
	if class := n.str("class"); class != "" {
		return class
	}
	return n.str("type")
}
