// Package bundle serves a game's page. It bundles the page's TypeScript with the client at start,
// so a game needs no Node.
package bundle

import (
	"bytes"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

const indexFile = "index.html"

const noPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>Orrery</title>
<p>The server is up, but this game has no page. To give it one, set <code>Options.Web</code>.</p>
</html>
`

// contentTypes overrides the system's table, which may lack these extensions or take .ts for video.
var contentTypes = map[string]string{
	".js":    "text/javascript; charset=utf-8",
	".mjs":   "text/javascript; charset=utf-8",
	".ts":    "text/plain; charset=utf-8",
	".map":   "application/json",
	".tmj":   "application/json",
	".tsj":   "application/json",
	".glb":   "model/gltf-binary",
	".gltf":  "model/gltf+json",
	".woff2": "font/woff2",
}

// site is everything that is served, by path. It never changes, so its files always match its
// bundle. It does not use an http.ServeMux, whose absolute redirects would be wrong under a prefix.
type site map[string]asset

type asset struct {
	body        []byte
	contentType string // If this is empty, the type is guessed from the body.
	etag        string
	// If this is set, it makes the asset, and the other fields are unused.
	make func() (asset, error)
}

// New bundles the TypeScript in files and returns the handler for the game's page. An import of
// ./game.gen gets generated, even if files has such a module. With nil files it serves a page that
// says only that the server is up.
func New(files fs.FS, generated []byte) (http.Handler, error) {
	if files == nil {
		return site{indexFile: newAsset(indexFile, []byte(noPage))}, nil
	}
	page, err := readPage(files)
	if err != nil {
		return nil, fmt.Errorf("the game's page: %w", err)
	}
	bundled, err := bundleScript(page, generated)
	if err != nil {
		return nil, fmt.Errorf("the game's page: %w", err)
	}
	s := site{}
	s.addDrawings(page)
	for name, body := range page.files {
		s[name] = newAsset(name, body)
	}
	for name, body := range bundled {
		s[name] = newAsset(name, body)
	}
	if _, ok := bundled[entryJS]; ok {
		s[entryTS] = s[entryJS]
	}
	return s, nil
}

func newAsset(name string, body []byte) asset {
	extension := strings.ToLower(path.Ext(name))
	contentType, ok := contentTypes[extension]
	if !ok {
		contentType = mime.TypeByExtension(extension)
	}
	return asset{
		body:        body,
		contentType: contentType,
		etag:        fmt.Sprintf(`"%016x"`, xxh3.Hash(body)),
	}
}

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(path.Clean("/"+r.URL.Path), "/")
	a, isFile := s[name]
	folder, isFolder := s[path.Join(name, indexFile)]
	if isFolder {
		a = folder
	}
	// A redirect needs the path that the browser asked for, before any prefix was stripped.
	asked := r.URL
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		asked = u
	}
	switch {
	case !isFile && !isFolder:
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the page can only be read", http.StatusMethodNotAllowed)
	case isFolder && asked.Path != "" && !strings.HasSuffix(asked.Path, "/"):
		addSlash(w, asked)
	default:
		a.serve(w, r)
	}
}

// addSlash redirects to the address at which a folder's relative links work.
// http.Redirect would make it absolute, which is wrong behind a proxy that adds a prefix.
func addSlash(w http.ResponseWriter, asked *url.URL) {
	to := url.URL{Path: "./" + path.Base(asked.Path) + "/", RawQuery: asked.RawQuery}
	w.Header().Set("Location", to.String())
	w.WriteHeader(http.StatusFound)
}

func (a asset) serve(w http.ResponseWriter, r *http.Request) {
	if a.make != nil {
		var err error
		a, err = a.make()
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
	}
	header := w.Header()
	header.Set("ETag", a.etag)
	// Browsers revalidate each time, so a cached file never hides a new build.
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Content-Type-Options", "nosniff")
	if a.contentType != "" {
		header.Set("Content-Type", a.contentType)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.body))
}
