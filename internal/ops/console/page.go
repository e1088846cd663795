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

// pagePatterns are the routes of the console's page.
var pagePatterns = []string{
	strings.TrimSuffix(Root, "/"),
	Root + "{$}",
	Root + "main.js",
	Root + "main.js.map",
	Root + "style.css",
	Root + "world.css",
	Root + "icon.svg",
}

// AddPage serves the console's page, which holds no secret, to anyone. The page is bundled on the
// first request, so a server that nobody looks at pays nothing for it.
func (c *Console) AddPage(bundle func(fs.FS) (http.Handler, error)) {
	bundled := sync.OnceValues(func() (http.Handler, error) { return bundle(pageFiles) })
	serve := func(w http.ResponseWriter, r *http.Request) {
		handler, err := bundled()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		handler.ServeHTTP(w, r)
	}
	page := http.StripPrefix(strings.TrimSuffix(Root, "/"), http.HandlerFunc(serve))
	for _, pattern := range pagePatterns {
		c.public.Handle(pattern, page)
	}
}
