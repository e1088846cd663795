package node

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/orrery/orrery/internal/engine/rules"
)

// wallsPath ends in the format's version, since what is under it is cached for good.
const wallsPath = "orrery/walls/1/"

// serveWalls answers for HASH/X/Y with one square region of a map.
func (n *Node) serveWalls(w http.ResponseWriter, r *http.Request, name string) {
	n.share(w, r)
	hash, place, _ := strings.Cut(name, "/")
	column, row, _ := strings.Cut(place, "/")
	x, errX := strconv.ParseInt(column, 10, 32)
	y, errY := strconv.ParseInt(row, 10, 32)
	kinds := n.config.Rules.Kinds
	i := slices.IndexFunc(kinds, func(k *rules.Kind) bool { return k.Walls() == hash })
	if errX != nil || errY != nil || hash == "" || i < 0 {
		w.Header().Set("Cache-Control", "no-store") // the next build may have it
		http.Error(w, "no such region; ask for "+wallsPath+"HASH/X/Y, with the hash of a map that this server has", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(kinds[i].Region(int32(x), int32(y)))
	})).ServeHTTP(w, r)
}
