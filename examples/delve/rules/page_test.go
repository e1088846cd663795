package rules

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// The page shows an attack before the server has heard of it, so it has its own copy of these.
func TestPagePredictsAttacksWithTheRulesNumbers(t *testing.T) {
	const file = "../web/controls/combat.ts"
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]any{"cooldown": Cooldown.Milliseconds(), "boltSpeed": boltSpeed} {
		if line := fmt.Sprintf("const %s = %v;", name, value); !strings.Contains(string(page), line) {
			t.Errorf("%s should say %s", file, line)
		}
	}
}
