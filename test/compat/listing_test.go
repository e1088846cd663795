package compat_test

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "add what is new to the listings in api/; nothing is ever taken out")

func TestAPIOfGoIsAsListed(t *testing.T)         { holdTo(t, "go.txt", goAPI(t)) }
func TestAPIOfTypeScriptIsAsListed(t *testing.T) { holdTo(t, "typescript.txt", typeScriptAPI(t)) }
func TestAPIOfCommandsIsAsListed(t *testing.T)   { holdTo(t, "commands.txt", commandAPI(t)) }
func TestAPIOfHTTPIsAsListed(t *testing.T)       { holdTo(t, "http.txt", httpAPI(t)) }
func TestAPIOfJSONIsAsListed(t *testing.T)       { holdTo(t, "json.txt", jsonAPI(t)) }

// holdTo compares what the engine has with a listing, so that nothing comes or goes unnoticed.
func holdTo(t *testing.T, name string, present []string) {
	path := filepath.Join("api", name)
	listed := strings.FieldsFunc(read(t, path), func(c rune) bool { return c == '\n' })
	gone, fresh := without(listed, present), without(present, listed)
	switch {
	case len(gone) > 0:
		t.Errorf("This may break programs that work today. test/compat/api/%s lists, and the engine no longer has:\n\t%s\n"+
			"Delete those lines if CHANGELOG.md has the upgrade step, or if no user doc showed them. Otherwise put that back.", name, strings.Join(gone, "\n\t"))
		if len(fresh) > 0 {
			t.Logf("It has instead:\n\t%s", strings.Join(fresh, "\n\t"))
		}
	case len(fresh) > 0 && *add:
		write(t, path, strings.Join(slices.Sorted(slices.Values(append(listed, fresh...))), "\n")+"\n")
	case len(fresh) > 0:
		t.Errorf("test/compat/api/%s does not list:\n\t%s\nTo add that, run: go test ./test/compat -run API -add", name, strings.Join(fresh, "\n\t"))
	}
}

func without(lines, others []string) []string {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(lines)), func(line string) bool { return slices.Contains(others, line) }))
}
