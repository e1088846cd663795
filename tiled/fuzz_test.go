package tiled_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/internal/assets/tmx"
)

// FuzzCompressedCells changes the bytes under the base64, which FuzzLoad seldom gets through. It has two layers, since
// a map's readers are used again.
func FuzzCompressedCells(f *testing.F) {
	compressions := []string{"", "gzip", "zlib", "zstd"}
	for i, compression := range compressions {
		data, _ := base64.StdEncoding.DecodeString(packed(compression, 1, 0, flipH|3, 2))
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		compression := compressions[int(which)%len(compressions)]
		layer := func(data string) string {
			return fmt.Sprintf(`<layer width="2" height="2"><data encoding="base64" compression=%q>%s</data></layer>`, compression, data)
		}
		load := func(layers ...string) error {
			_, err := tmx.Load(fstest.MapFS{"m": {Data: []byte(xmlMap(sheet, strings.Join(layers, "")))}}, "m")
			if err != nil && !strings.HasPrefix(err.Error(), "m:") {
				t.Fatalf("the error does not name the map: %v", err)
			}
			return err
		}
		changed := layer(base64.StdEncoding.EncodeToString(data))
		if once, twice := load(changed), load(changed, changed); (once == nil) != (twice == nil) {
			t.Fatalf("once: %v\ntwice: %v", once, twice)
		}
	})
}
