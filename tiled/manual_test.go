package tiled_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualsCodeIsFromTheGameThatTheBrowserTestsPlay(t *testing.T) {
	words := func(name string) string {
		text, err := os.ReadFile("../" + name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(text)), " ")
	}
	game := words("e2e/atlas/main.go") + words("e2e/atlas/web/main.ts")
	samples := regexp.MustCompile("```(?:go|ts) (.*?) ```").FindAllStringSubmatch(words("docs/maps.md"), -1)
	if len(samples) == 0 {
		t.Error("the manual has no code")
	}
	for _, sample := range samples {
		if !strings.Contains(game, sample[1]) {
			t.Errorf("the game does not have %s", sample[1])
		}
	}
}
