package codec

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// A build stores the former names of its types and fields among the shapes. That is how an earlier
// build, which knows nothing of the renamings, can undo them in a downgrade.

// formerNamesFamily is the family of the shapes that hold former names. No value has such a shape.
const formerNamesFamily schema.Family = "formerNames"

// formerNames are the names that one type and its fields have had.
type formerNames struct {
	Family schema.Family `json:"family"`
	Type   []string      `json:"type,omitempty"`
	// The key is the path of a field, as in "vitals.life".
	Fields map[string][]string `json:"fields,omitempty"`
}

// formerNamesTexts returns a shape for each type that has been renamed, or has a renamed field.
func formerNamesTexts(c *schema.Catalogue) (texts []string) {
	renamed := slices.Sorted(maps.Keys(c.Renamed))
	for _, t := range c.Types {
		former := &formerNames{Family: t.Family, Fields: map[string][]string{}}
		for _, name := range renamed {
			if current := c.Lineage(t.Family, name).Current; current != nil && current.Name == t.Name {
				former.Type = append(former.Type, name)
			}
		}
		former.addFields(t.Name, t.Type)
		if len(former.Type) > 0 || len(former.Fields) > 0 {
			s := shape{Version: version, Family: formerNamesFamily, Name: t.Name, Layout: emptyLayout, Former: former}
			texts = append(texts, s.text())
		}
	}
	return texts
}

func (former *formerNames) addFields(path string, t *schema.Type) {
	if t.Elem != nil {
		former.addFields(path, t.Elem)
	}
	for _, field := range t.Fields {
		path := path + "." + field.Name
		if len(field.Was) > 0 {
			former.Fields[path] = field.Was
		}
		former.addFields(path, field.Type)
	}
}

// formerNamesOf gathers what all builds have stored about the former names of a shape's type.
func formerNamesOf(of shape, all []shape) formerNames {
	gathered := formerNames{Fields: map[string][]string{}}
	for _, s := range all {
		if s.Former == nil || s.Name != of.Name || s.Former.Family != of.Family {
			continue
		}
		gathered.Type = append(gathered.Type, s.Former.Type...)
		for path, names := range s.Former.Fields {
			gathered.Fields[path] = append(gathered.Fields[path], names...)
		}
	}
	return gathered
}
