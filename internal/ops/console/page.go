package console

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

//go:embed page
var pageFiles embed.FS

// AddPage serves the console's page, which holds no secret, to anyone. It is bundled when it is first asked for, so that
// a server which nobody looks at pays nothing for it.
func (c *Console) AddPage(bundle func(fs.FS) (http.Handler, error)) {
	page := sync.OnceValues(func() (http.Handler, error) { return bundle(pageFiles) })
	c.page = http.StripPrefix(strings.TrimSuffix(Root, "/"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler, err := page(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
}

func isPage(path string) bool {
	switch path {
	case strings.TrimSuffix(Root, "/"), Root, Root + "main.js", Root + "main.js.map", Root + "style.css", Root + "world.css", Root + "icon.svg":
		return true
	}
	return false
}
