package compat_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

var prefixInSource = regexp.MustCompile(`\w+Prefix += ("[^"]*")`)

func TestAPIOfBuiltInTypesIsAsListed(t *testing.T) {
	present, listed := append(builtInTypes(t), keyPrefixes(t)...), read(t, "api/types.txt")
	for _, line := range present {
		// Each line starts with a role and a name, in quotes.
		if parts := strings.Split(line, `"`); !strings.HasPrefix(parts[1], "_") && !strings.Contains(listed, parts[0]+`"`+parts[1]+`"`) {
			t.Fatalf("%s%q is new, and a game may have that name. Start it with _, and keep any name that it replaces.", parts[0], parts[1])
		}
	}
	holdTo(t, "types.txt", present)
}

// builtInTypes describes the types that a game has without declaring them, and motion's.
func builtInTypes(t *testing.T) (lines []string) {
	compiled, err := game.Compile(sim.Game{
		Name: "bare", Types: []sim.Type{motion.Types()}, Worlds: []sim.Kind{{Name: "room"}}, Queues: []sim.Queue{{Name: "line", Kind: "room", Min: 1}},
	})
	must(t, err)
	layout := func(value any) string {
		text, err := json.Marshal(value)
		must(t, err)
		return string(text)
	}
	for _, d := range compiled.Types() {
		name := fmt.Sprintf("%s %q", d.Role, d.Name)
		lines = append(lines, name+" has the traits "+traitNames(d.Traits))
		if d.Traits&(rules.Replicated|rules.OwnerOnly) != 0 || slices.Contains([]rules.Role{rules.Input, rules.Command, rules.Message}, d.Role) {
			lines = append(lines, name+" travels as "+layout(d.Schema)) // whole, since a page reloads for any change
			continue
		}
		for _, field := range d.Schema.Fields {
			lines = append(lines, name+" saves "+field.Name+" as "+layout(field.Type))
		}
	}
	return lines
}

func traitNames(traits rules.Trait) string {
	var names []string
	for bit, name := range []string{"Replicated", "OwnerOnly", "Transient", "Durable", "ForSpectators"} {
		if traits&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return fmt.Sprint(names)
}

func keyPrefixes(t *testing.T) (lines []string) {
	for _, prefix := range inSource(t, prefixInSource, "engine/tick") {
		lines = append(lines, "key prefix "+prefix)
	}
	return lines
}
