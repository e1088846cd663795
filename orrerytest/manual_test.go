package orrerytest_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualsCodeIsCopiedFromTests(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("../" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	tested := words(read("sim/example_test.go") + read("sim/example_saving_test.go") + read("sim/example_players_test.go") + read("examples/hello/main_test.go"))
	for _, page := range []string{"docs/worlds.md", "docs/visibility.md", "docs/testing.md", "docs/saving.md", "docs/large-worlds.md", "docs/players.md", "docs/matches.md"} {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(page), -1) {
			if !strings.Contains(tested, words(block[1])) {
				t.Errorf("%s has code that no test has:\n%s", page, block[1])
			}
		}
	}
}
