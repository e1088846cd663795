package bundle

import (
	"path"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/orrery/orrery/internal/assets/tmx"
)

// drawingSuffix, after the path of a Tiled map, is where orrery/tiles finds what it needs to draw it.
const drawingSuffix = ".tiles"

// addDrawings gives a drawing to each file that may be a map. It is made when it is first asked for, so a file that
// nobody draws costs nothing and need not be sound.
func (s site) addDrawings(p page) {
	files := fstest.MapFS{}
	for name, body := range p.files {
		files[name] = &fstest.MapFile{Data: body}
	}
	for name := range p.files {
		switch strings.ToLower(path.Ext(name)) {
		case ".tmx", ".tmj", ".xml", ".json":
			s[name+drawingSuffix] = asset{make: sync.OnceValues(func() (asset, error) {
				m, err := tmx.Load(files, name)
				if err != nil {
					return asset{}, err
				}
				body, err := m.Drawing()
				return newAsset("drawing.json", body), err
			})}
		}
	}
}
