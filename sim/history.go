package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/rules"
)

// Renamed declares that the type which was saved under one name now has another. To rename a field, give it the tag
// `orrery:"was=OldName"`.
func Renamed(former, present string) Type { return Type(rules.DeclareRenamed(former, present)) }

// Retired declares that what was saved under a name is to be dropped: a type, as in "mana", or a field, as in
// "score.bonus". It can also name a kind of world that is no longer served, whose saves are then left alone. Without
// it, a save that holds a name which the game no longer has refuses to load.
func Retired(name string) Type { return Type(rules.DeclareRetired(name)) }

// Migrate declares how to convert a value that was saved under a name. Old is the struct as it was, and needs no
// declaration. convert returns what takes its place: components for a component, resources for a resource, or one
// event for an event.
//
// It runs on all that was saved as an Old, even if that would fit today's type. So the two must differ in their name or
// their fields, or the game does not start. It also runs on an earlier type that fits Old and not today's.
//
// Values are converted as they are loaded, so keep the declaration while an old one may still be asleep. convert runs
// outside any world, and must depend on its argument alone.
func Migrate[Old any](name string, convert func(old Old) []any) Type {
	var migrate func(any) []any
	if convert != nil {
		migrate = func(old any) []any { return convert(*old.(*Old)) }
	}
	return Type(rules.DeclareMigration(name, reflect.TypeFor[Old](), migrate))
}
