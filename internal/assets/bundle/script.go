package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/orrery/orrery/sdk/js"
)

// The page's entry point is main.ts, or main.js if it has no main.ts. The bundle is served under
// both names.
const (
	entryTS = "main.ts"
	entryJS = "main.js"
)

// These esbuild namespaces say where a module comes from.
const (
	fromPage      = "page"
	fromSDK       = "orrery"
	fromGenerator = "gen"
)

var loaders = map[string]api.Loader{
	".ts":   api.LoaderTS,
	".js":   api.LoaderJS,
	".mjs":  api.LoaderJS,
	".json": api.LoaderJSON,
}

// moduleLoader is the esbuild plugin that finds and reads what a page imports. It never reads the
// disk.
type moduleLoader struct {
	page      page
	generated []byte
}

// bundleScript returns the page's script and its source map by name, or nothing if the page has no
// entry point.
func bundleScript(p page, generated []byte) (map[string][]byte, error) {
	m := moduleLoader{p, generated}
	entry, ok := m.find(fromPage, entryJS)
	if err := checkScripts(p, ok); err != nil || !ok {
		return nil, err
	}
	result := api.Build(api.BuildOptions{
		EntryPoints:       []string{"./" + entry},
		Outfile:           entryJS,
		Bundle:            true,
		Format:            api.FormatESModule,
		Target:            api.ES2022,
		MinifyWhitespace:  true,
		MinifyIdentifiers: true,
		MinifySyntax:      true,
		Sourcemap:         api.SourceMapLinked,
		LogLevel:          api.LogLevelSilent,
		Plugins: []api.Plugin{{
			Name: "orrery",
			Setup: func(build api.PluginBuild) {
				build.OnResolve(api.OnResolveOptions{Filter: ".*"}, m.resolve)
				build.OnLoad(api.OnLoadOptions{Filter: ".*"}, m.load)
			},
		}},
	})
	if len(result.Errors) > 0 {
		return nil, m.formatErrors(result.Errors)
	}
	outputs := map[string][]byte{}
	for _, file := range result.OutputFiles {
		outputs[filepath.Base(file.Path)] = file.Contents
	}
	return outputs, nil
}

var (
	htmlComment   = regexp.MustCompile(`(?s)<!--.*?-->`)
	typeScriptTag = regexp.MustCompile(`(?i)<script\b[^>]*\ssrc\s*=\s*["']?([^"'\s>:]+\.ts)["'\s>]`)
)

// checkScripts refuses an index.html that loads TypeScript which is not bundled. A browser would
// show a blank page, with a puzzling error about a MIME type.
func checkScripts(p page, hasEntry bool) error {
	// Remove the comments, but keep their newlines so that line numbers stay right.
	html := htmlComment.ReplaceAllFunc(p.files[indexFile], func(comment []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(comment, []byte("\n")))
	})
	for _, at := range typeScriptTag.FindAllSubmatchIndex(html, -1) {
		src := string(html[at[2]:at[3]])
		where := fmt.Sprintf("%s:%d", path.Join(p.root, indexFile),
			1+bytes.Count(html[:at[2]], []byte("\n")))
		if path.Clean("/"+src) != "/"+entryTS {
			return fmt.Errorf("%s: loads %s, but only %s is bundled; import it from there", where,
				src, entryTS)
		}
		if !hasEntry {
			return fmt.Errorf("%s: loads %s, which does not exist", where, src)
		}
	}
	return nil
}

// resolve decides which module an import refers to.
func (m moduleLoader) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	switch {
	case args.Path == "orrery":
		return api.OnResolveResult{Namespace: fromSDK, Path: "src/index.ts"}, nil
	case args.Path == "orrery/tiles":
		return api.OnResolveResult{Namespace: fromSDK, Path: "src/tiles.ts"}, nil
	case strings.HasPrefix(args.Path, "https://"), strings.HasPrefix(args.Path, "http://"):
		return api.OnResolveResult{Path: args.Path, External: true}, nil
	case !strings.HasPrefix(args.Path, "./") && !strings.HasPrefix(args.Path, "../"):
		return api.OnResolveResult{}, fmt.Errorf(
			`cannot import %q; a page imports "orrery", "orrery/tiles", URLs, and its own files `+
				`by a path that starts with ./ or ../, `+
				`so copy the package's ES module into the page's folder`, args.Path)
	}
	from := fromPage
	if args.Namespace == fromSDK {
		from = fromSDK
	}
	wanted := path.Join(path.Dir(args.Importer), args.Path)
	base := path.Base(wanted)
	if base == "game.gen" || base == "game.gen.ts" || base == "game.gen.js" {
		return api.OnResolveResult{Namespace: fromGenerator, Path: "game.gen.ts"}, nil
	}
	name, ok := m.find(from, wanted)
	if !ok {
		return api.OnResolveResult{}, fmt.Errorf("cannot import %q: the page's folder has no such file",
			args.Path)
	}
	if _, ok := loaders[path.Ext(name)]; !ok {
		return api.OnResolveResult{}, fmt.Errorf("cannot import %q, which is not a script or "+
			"JSON; load it by its URL", args.Path)
	}
	return api.OnResolveResult{Namespace: from, Path: name}, nil
}

// find returns the file that an import means. As in TypeScript, an import may leave out its
// extension, and may say .js for a .ts file.
func (m moduleLoader) find(from, wanted string) (string, bool) {
	stem := strings.TrimSuffix(wanted, ".js")
	candidates := []string{stem + ".ts", wanted, wanted + ".js", wanted + "/index.ts", wanted + "/index.js"}
	for _, name := range candidates {
		if _, ok := m.read(from, path.Clean(name)); ok {
			return path.Clean(name), true
		}
	}
	return "", false
}

func (m moduleLoader) read(from, name string) ([]byte, bool) {
	switch from {
	case fromGenerator:
		return m.generated, true
	case fromSDK:
		body, err := fs.ReadFile(js.Sources, name)
		return body, err == nil
	}
	body, ok := m.page.files[name]
	return body, ok
}

func (m moduleLoader) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	body, _ := m.read(args.Namespace, args.Path) // resolve has checked that it exists.
	return api.OnLoadResult{Contents: new(string(body)), Loader: loaders[path.Ext(args.Path)]}, nil
}

// formatErrors writes esbuild's errors as a compiler would, so that editors can jump to them.
func (m moduleLoader) formatErrors(messages []api.Message) error {
	errs := make([]error, len(messages))
	for i, message := range messages {
		errs[i] = errors.New(message.Text)
		if at := message.Location; at != nil {
			file, isOwn := strings.CutPrefix(at.File, fromPage+":")
			if isOwn {
				file = path.Join(m.page.root, file)
			}
			errs[i] = fmt.Errorf("%s:%d:%d: %s", file, at.Line, at.Column+1, message.Text)
		}
	}
	return errors.Join(errs...)
}
