package bundle_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/internal/assets/bundle"
	"github.com/orrery/orrery/internal/assets/codegen"
	"github.com/orrery/orrery/internal/engine/schema"
)

const home = `<script type="module" src="main.ts"></script>`

type files map[string]string

func build(given files) (http.Handler, error) {
	folder := fstest.MapFS{}
	for name, text := range given {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return bundle.New(folder, codegen.Generate("fresh-name", &schema.Manifest{}))
}

func mustBuild(t *testing.T, given files) http.Handler {
	t.Helper()
	handler, err := build(given)
	if err != nil {
		t.Fatal(err)
	}
	return handler
}

func do(handler http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func get(handler http.Handler, target string) *httptest.ResponseRecorder {
	return do(handler, httptest.NewRequest(http.MethodGet, target, nil))
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %.300q", want, got)
		}
	}
}

func TestBundleHoldsThePageTheClientAndFreshTypes(t *testing.T) {
	handler := mustBuild(t, files{
		"web/index.html": home,
		"web/main.ts": `import { connect } from "orrery"; import { game } from "./game.gen"; import { word } from "./lib";
			import far from "https://example.invalid/far.js";
			const client: unknown = await connect(game); console.log(client, word, far);`,
		"web/game.gen.ts":  `export const game = { name: "stale-name" };`,
		"web/lib/index.ts": `export { word } from "./word.js";`,
		"web/lib/word.ts":  `import data from "../data.json"; export const word: string = data.word;`,
		"web/data.json":    `{"word": "from-json"}`,
	})
	for _, name := range []string{"/main.ts", "/main.js"} {
		w := get(handler, name)
		wantText(t, w.Header().Get("Content-Type"), "text/javascript")
		wantText(t, w.Body.String(), "fresh-name", "from-json", "orrery/connect", "example.invalid", "URL=main.js.map")
	}
	wantText(t, get(handler, "/main.js.map").Body.String(), "const client: unknown")
	wantText(t, get(handler, "/").Body.String(), home)
}

func TestPlainJavaScriptIsBundledToo(t *testing.T) {
	handler := mustBuild(t, files{"index.html": "", "main.js": `import { game } from "./game.gen.js"; alert(game.name)`})
	wantText(t, get(handler, "/main.js").Body.String(), "fresh-name")
}

func TestMistakesSayWhereAndWhy(t *testing.T) {
	withMain := func(text string) files {
		return files{"web/index.html": home, "web/main.ts": text, "web/look.css": "", "outside.ts": ""}
	}
	for want, given := range map[string]files{
		`web/main.ts:2:9: Unexpected ";"`:                      withMain("\nlet x = ;"),
		`web/main.ts:1:8: cannot import "./gone"`:              withMain(`import "./gone"`),
		`web/main.ts:1:8: cannot import "../outside"`:          withMain(`import "../outside"`),
		`web/main.ts:1:8: cannot import "phaser"; a page`:      withMain(`import "phaser"`),
		`web/main.ts:1:8: cannot import "./look.css", which`:   withMain(`import "./look.css"`),
		`web/main.ts:1:10: No matching export`:                 withMain(`import { join } from "orrery"; join()`),
		`index.html:1: loads main.ts, which does not exist`:    {"index.html": home},
		`index.html:3: loads play.ts, but only main.ts`:        {"index.html": "<!--\n<script src=old.ts>-->\n<script src=play.ts>"},
		`there is no index.html`:                               {"a/b/index.html": ""},
		`each of a, b has an index.html; use fs.Sub to choose`: {"a/index.html": "", "b/index.html": ""},
	} {
		if _, err := build(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFilesAreServedAsTheyAreWithTheirTypes(t *testing.T) {
	types := files{"look.css": "text/css", "art/HERO.PNG": "image/png", "lib.ts": "text/plain", "a.wasm": "application/wasm"}
	given := files{"index.html": ""}
	for name := range types {
		given[name] = "body of " + name
	}
	handler := mustBuild(t, given)
	for name, contentType := range types {
		w := get(handler, "/"+name)
		wantText(t, w.Header().Get("Content-Type"), contentType)
		wantText(t, w.Body.String(), given[name])
	}
}

func TestFoldersAndHiddenFilesAreNotServed(t *testing.T) {
	handler := mustBuild(t, files{
		"web/index.html": "", "web/.env": "", "web/.git/config": "", "web/node_modules/a.js": "", "web/art/a.png": "",
		"beside.txt": "",
	})
	for _, target := range []string{"/.env", "/.git/config", "/node_modules/a.js", "/art/", "/art", "/../beside.txt", "/main.js"} {
		if code := get(handler, target).Code; code != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", target, code)
		}
	}
	if code := do(handler, httptest.NewRequest(http.MethodPost, "/", nil)).Code; code != http.StatusMethodNotAllowed {
		t.Errorf("POST: got %d, want 405", code)
	}
}

func TestABrowserFetchesAgainOnlyWhatChanged(t *testing.T) {
	withMain := func(text string) http.Handler { return mustBuild(t, files{"index.html": home, "main.ts": text}) }
	again := httptest.NewRequest(http.MethodGet, "/main.ts", nil)
	again.Header.Set("If-None-Match", get(withMain("alert(1)"), "/main.ts").Header().Get("ETag"))

	same, changed := do(withMain("alert(1)"), again).Code, do(withMain("alert(2)"), again).Code
	if same != http.StatusNotModified || changed != http.StatusOK {
		t.Errorf("got %d for the same build and %d for a new one, want 304 and 200", same, changed)
	}
}

func TestUnderAPrefixFoldersGainTheirSlashByARelativeRedirect(t *testing.T) {
	handler := http.StripPrefix("/play", mustBuild(t, files{"index.html": "home", "help/index.html": "help"}))
	wantText(t, get(handler, "/play/").Body.String(), "home")
	wantText(t, get(handler, "/play/help/").Body.String(), "help")
	for target, want := range map[string]string{"/play?room=a": "./play/?room=a", "/play/help": "./help/"} {
		if got := get(handler, target).Header().Get("Location"); got != want {
			t.Errorf("%s leads to %q, want %q", target, got, want)
		}
	}
}

func TestAGameWithNoPageSaysSo(t *testing.T) {
	handler, err := bundle.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, get(handler, "/").Body.String(), "no page")
}
