package compat_test

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	// In what tsc writes, a statement starts at the margin and a member one level in. All else continues one of them.
	statementStart = regexp.MustCompile(`(?m)^[a-z]`)
	memberStart    = regexp.MustCompile(`(?m)^    [^ })\]]`)

	linkStatement = regexp.MustCompile(`^(import|export) (?:type )?\{(.*)\} from "(\..*)\.js";$`)
	declaration   = regexp.MustCompile(`^(export )?(?:declare )?(interface|class|type|function|const) (\w+)`)
	typeName      = regexp.MustCompile(`\b[A-Z]\w+`)
	stringUnion   = regexp.MustCompile(`^(type \w+) = ("\w+"(?: \| (?:"\w+"|\(string & \{\}\)))*);$`)
)

// opaque is the type of what gen writes for the client to read. The frozen game's game.gen.ts stands for it.
const opaque = "Schema"

// declarations reads the .d.ts files of the client.
type declarations struct {
	t      *testing.T
	folder string
	seen   map[string]bool
	lines  []string
}

// typeScriptAPI describes what the package's entry points export, and the types that those mention.
func typeScriptAPI(t *testing.T) []string {
	d := &declarations{t: t, folder: t.TempDir(), seen: map[string]bool{}}
	tsc(t, "-p", root+"/sdk/js/tsconfig.build.json", "--outDir", d.folder, "--emitDeclarationOnly", "--removeComments")
	var manifest struct{ Exports map[string]any }
	must(t, json.Unmarshal([]byte(read(t, root, "sdk/js/package.json")), &manifest))
	for entry, target := range manifest.Exports {
		if conditions, ok := target.(map[string]any); ok {
			d.addEntry(path.Join("orrery", entry), strings.TrimSuffix(path.Base(conditions["types"].(string)), ".d.ts"))
		}
	}
	return d.lines
}

func (d *declarations) addEntry(entry, file string) {
	for _, statement := range d.statements(file) {
		var names []string
		if link := linkStatement.FindStringSubmatch(flat(statement)); link != nil && link[1] == "export" {
			names = linkedNames(link[2])
		} else if declared := declaration.FindStringSubmatch(statement); declared != nil && declared[1] != "" {
			names = declared[3:]
		} else if strings.HasPrefix(statement, "export") && flat(statement) != "export {};" {
			d.t.Fatalf("%s has an export that this test cannot read: %s", file, statement)
		}
		for _, name := range names {
			d.lines = append(d.lines, name+": is exported by "+entry)
			d.add(file, name)
		}
	}
}

// add describes what a name means in a file. One that it neither declares nor imports is the language's.
func (d *declarations) add(file, name string) {
	if d.seen[file+" "+name] || name == opaque {
		return
	}
	d.seen[file+" "+name] = true
	for _, statement := range d.statements(file) {
		if link := linkStatement.FindStringSubmatch(flat(statement)); link != nil {
			for _, linked := range linkedNames(link[2]) {
				if linked == name {
					d.add(path.Join(path.Dir(file), link[3]), name)
				}
			}
		} else if declared := declaration.FindStringSubmatch(statement); declared != nil && declared[3] == name {
			for _, promise := range promises(strings.TrimPrefix(strings.TrimPrefix(statement, "export "), "declare "), declared[2]) {
				d.lines = append(d.lines, name+": "+promise)
				for _, mentioned := range typeName.FindAllString(promise, -1) {
					d.add(file, mentioned)
				}
			}
		}
	}
}

// promises splits a declaration so that a further member, or a further string in a union, is a further line.
func promises(statement, sort string) (lines []string) {
	if union := stringUnion.FindStringSubmatch(flat(statement)); union != nil {
		for value := range strings.SplitSeq(union[2], " | ") {
			lines = append(lines, "may be "+value)
		}
		return lines
	}
	if sort != "interface" && sort != "class" {
		return []string{flat(statement)}
	}
	for _, part := range cutAt(memberStart, strings.TrimSuffix(strings.TrimSpace(statement), "}")) {
		if line := strings.TrimSuffix(flat(part), " {"); line != "#private;" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (d *declarations) statements(file string) []string {
	text, _, _ := strings.Cut(read(d.t, d.folder, file+".d.ts"), "//# sourceMappingURL")
	return cutAt(statementStart, text)
}

func linkedNames(list string) []string {
	return strings.Fields(strings.NewReplacer("type ", "", ",", "").Replace(list))
}

// cutAt splits a text before each match.
func cutAt(start *regexp.Regexp, text string) (parts []string) {
	from := 0
	for _, match := range start.FindAllStringIndex(text, -1) {
		parts, from = append(parts, text[from:match[0]]), match[0]
	}
	return append(parts, text[from:])
}

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }
