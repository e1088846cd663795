package bundle

import (
	"path"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/orrery/orrery/internal/assets/tmx"
)

// drawingSuffix is added to the path of a Tiled map to get the data with which orrery/tiles draws
// it.
const drawingSuffix = ".tiles"

// addDrawings serves drawing data for each file that may be a map. The data is made on the first
// request, so a file that nobody draws costs nothing and need not be a valid map.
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
