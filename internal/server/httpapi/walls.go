package httpapi

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/orrery/orrery/internal/engine/rules"
)

// wallsPath ends in the format's version, since what is under it is cached for good.
const wallsPath = "/orrery/walls/1/"

// serveWalls answers for HASH/X/Y with one square region of a map's walls.
func (h *Handler) serveWalls(w http.ResponseWriter, r *http.Request) {
	h.allowCrossOrigin(w, r)
	hash, place, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, wallsPath), "/")
	column, row, _ := strings.Cut(place, "/")
	x, errX := strconv.ParseInt(column, 10, 32)
	y, errY := strconv.ParseInt(row, 10, 32)
	i := slices.IndexFunc(h.Game.Kinds, func(k *rules.Kind) bool { return k.Walls() == hash })
	if errX != nil || errY != nil || hash == "" || i < 0 {
		w.Header().Set("Cache-Control", "no-store") // The next build may have it.
		advice := "no such region; ask for " + wallsPath[1:] + "HASH/X/Y, with the hash of a map that this server has"
		http.Error(w, advice, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(h.Game.Kinds[i].Region(int32(x), int32(y)))
	})).ServeHTTP(w, r)
}
