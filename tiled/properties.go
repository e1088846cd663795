package tiled

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Properties holds custom properties by name. A string, colour or file is a string; an int, float
// or object is a float64; a bool is a bool; a class is a map[string]any of its members; and a list
// is a []any. They are shared, so do not change them.
type Properties map[string]any

// Decode fills a struct by the rules of encoding/json. A property goes to the field that has its
// name, ignoring case, or that has it as a json tag. A field with no property keeps its value, and
// a property with no field is ignored.
func (p Properties) Decode(into any) error {
	text, err := json.Marshal(p)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("property %q: its field is of type %s, which cannot hold this %s",
			wrong.Field, wrong.Type, wrong.Value)
	}
	return err
}
