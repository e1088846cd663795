package motion_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualsCodeIsCopiedFromExamples(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		expect(t, "reading "+name, err, nil)
		return string(text)
	}
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	tested := words(read("example_test.go") + read("example_lag_test.go"))
	for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../docs/motion.md"), -1) {
		if !strings.Contains(tested, words(block[1])) {
			t.Errorf("the manual has code that no example has:\n%s", block[1])
		}
	}
}
