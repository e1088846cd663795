package repository_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")

// filesOfType reads the repository's own files that have an extension, by their paths.
func filesOfType(t *testing.T, extension string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "testdata", "dist"}, entry.Name())) {
			return fs.SkipDir
		}
		// A TypeScript test is not type-checked, and may hold wrong code on purpose.
		if path.Ext(name) != extension || strings.HasSuffix(name, ".test.ts") {
			return nil
		}
		text, err := os.ReadFile(name)
		files[name] = string(text)
		return err
	}))
	if len(files) == 0 {
		t.Fatalf("there are no %s files", extension)
	}
	return files
}

// unspaced lets code be compared whatever its indentation, and by whole words.
func unspaced(code string) string { return " " + strings.Join(strings.Fields(code), " ") + " " }

// quotes reports whether a source has a sample's paragraphs in order. A blank line may stand for code that is left out.
func quotes(source, sample string) bool {
	for paragraph := range strings.SplitSeq(sample, "\n\n") {
		_, rest, found := strings.Cut(source, unspaced(paragraph))
		if !found {
			return false
		}
		source = " " + rest
	}
	return true
}

// The tutorial's diffs are applied by its own test, in cmd/orrery.
func TestManualsCodeIsQuotedFromFilesThatAreBuilt(t *testing.T) {
	sources := map[string][]string{}
	for _, language := range []string{"go", "ts", "js", "html"} {
		for _, text := range filesOfType(t, "."+language) {
			sources[language] = append(sources[language], unspaced(text))
		}
	}
	samples := 0
	for page, text := range filesOfType(t, ".md") {
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			language, sample := block[1], block[2]
			if sources[language] == nil {
				continue
			}
			samples++
			if !slices.ContainsFunc(sources[language], func(source string) bool { return quotes(source, sample) }) {
				t.Errorf("%s has code that no .%s file has:\n%s", page, language, sample)
			}
		}
	}
	if samples == 0 {
		t.Error("the manual has no code")
	}
}
