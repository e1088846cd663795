package compat_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// unpromised matches the folders whose packages are not for games to import. Any other package is listed.
	unpromised = regexp.MustCompile(`/(internal|examples|bench|deploy|sdk|test)(/|$)`)
	// complete are the structs that will gain no field, so that they may be written without keys and converted.
	complete = []string{"space.Vec", "sim.Position", "sim.WorldID", "motion.Velocity", "motion.Steering"}
	// settings are structs that could be compared today, but may gain a slice or a function.
	settings = []string{"orrery.Admin", "orrery.Cluster", "sim.Ticket", "client.Listing"}
)

// goAPI describes the exported names of the public packages, as the compiler sees them.
func goAPI(t *testing.T) (lines []string) {
	exports, public := map[string]string{}, []string(nil)
	for line := range strings.Lines(run(t, "go", "list", "-C", root, "-f", "{{.Name}} {{.ImportPath}} {{len .GoFiles}}", "./...")) {
		if f := strings.Fields(line); f[0] != "main" && f[2] != "0" && !unpromised.MatchString(f[1]) {
			public = append(public, f[1])
		}
	}
	for line := range strings.Lines(run(t, "go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range public {
		pkg, err := compiled.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				lines = append(lines, describe(object)...)
			}
		}
	}
	for _, line := range lines {
		if strings.Contains(line, "/internal/") {
			t.Fatalf("an internal type shows through: %s", line)
		}
	}
	return lines
}

func describe(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch o := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(o.Type()), o.Val().ExactString())}
	case *types.Var:
		return []string{name + " var " + spell(o.Type())}
	case *types.Func:
		return []string{name + " " + spell(o.Type())}
	}
	if named, ok := object.Type().(*types.Named); ok {
		return append(describeType(name, named), describeMethods(name, named)...)
	}
	return []string{name + " type = " + spell(types.Unalias(object.Type()))}
}

func describeType(name string, named *types.Named) []string {
	head := name + " type" + spellParameters(named.TypeParams())
	switch under := named.Underlying().(type) {
	case *types.Struct:
		lines, open := []string{head + " struct"}, []string(nil)
		for i := range under.NumFields() {
			if field := under.Field(i); field.Exported() {
				open = append(open, field.Name())
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s.%s field %s %s", name, field.Name(), spell(field.Type()), under.Tag(i))))
			}
		}
		if len(open) == under.NumFields() && types.Comparable(named) && !slices.Contains(settings, name) {
			lines = append(lines, name+" is comparable")
		}
		if len(open) == under.NumFields() && slices.Contains(complete, name) {
			lines = append(lines, name+" has only "+strings.Join(open, ", "))
		}
		return lines
	case *types.Interface:
		for method := range under.Methods() {
			if !method.Exported() {
				return []string{head + " interface that only the engine implements"}
			}
		}
	}
	return []string{head + " " + spell(named.Underlying())} // so a method that is added to an open interface is a change
}

func describeMethods(name string, named *types.Named) (lines []string) {
	ofValue := types.NewMethodSet(named)
	for _, set := range []*types.MethodSet{ofValue, types.NewMethodSet(types.NewPointer(named))} {
		for selection := range set.Methods() {
			method, sort := selection.Obj(), "method"
			if ofValue.Lookup(method.Pkg(), method.Name()) == nil {
				sort = "pointer method"
			}
			if method.Exported() {
				lines = append(lines, fmt.Sprintf("%s.%s %s %s", name, method.Name(), sort, spell(method.Type())))
			}
		}
	}
	return lines
}

// spell writes a type without the names of parameters and results, which no program can depend on.
func spell(t types.Type) string {
	generic := ""
	if signature, ok := t.(*types.Signature); ok {
		generic = spellParameters(signature.TypeParams())
	}
	text := types.TypeString(unnamed(t), func(p *types.Package) string {
		if strings.HasPrefix(p.Path(), module) && !unpromised.MatchString(p.Path()) {
			return p.Name()
		}
		return p.Path()
	})
	return strings.Replace(text, "func", "func"+generic, 1)
}

func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var bare []*types.Var
		for v := range tuple.Variables() {
			bare = append(bare, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(bare...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}

func spellParameters(list *types.TypeParamList) string {
	var each []string
	for p := range list.TypeParams() {
		each = append(each, p.Obj().Name()+" "+spell(p.Constraint()))
	}
	if each == nil {
		return ""
	}
	return "[" + strings.Join(each, ", ") + "]"
}
