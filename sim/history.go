package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/rules"
)

// Renamed declares that the type which was saved under one name now has another. To rename a field, give it the tag
// `orrery:"was=OldName"`.
func Renamed(former, present string) Type { return Type(rules.DeclareRenamed(former, present)) }

// Retired declares that what was saved under a name is to be dropped. The name is that of a type,
// as in "mana", or of a field, as in "score.bonus". It can also be a kind of world that is no
// longer served, whose saves are then left alone. Without this declaration, a save does not load if
// it holds a name that the game no longer has.
func Retired(name string) Type { return Type(rules.DeclareRetired(name)) }

// Migrate declares how to convert a value that was saved under a name. Old is the struct as it used
// to be, and needs no declaration. convert returns the values that replace it: components for a
// component, resources for a resource, or one event for an event.
//
// The migration runs on every value that was saved as an Old, even if the value would also fit the
// present type. So the two types must differ in name or in fields, or the game does not start. It
// also runs on values of a still earlier type, if they fit Old but not the present type.
//
// Values are converted as they are loaded, so keep the declaration for as long as the store may
// hold an old one. convert runs outside any world, and must depend only on its argument.
func Migrate[Old any](name string, convert func(old Old) []any) Type {
	var migrate func(any) []any
	if convert != nil {
		migrate = func(old any) []any { return convert(*old.(*Old)) }
	}
	return Type(rules.DeclareMigration(name, reflect.TypeFor[Old](), migrate))
}
