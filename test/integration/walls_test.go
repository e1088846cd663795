package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/space"
)

// giveWalls returns the path of the map's regions.
func (s *stage) giveWalls(walls ...space.Wall) string {
	m, err := space.NewMap(walls...)
	must(s.t, err)
	s.rules.Worlds[1].Map = m
	return fmt.Sprintf("/orrery/walls/1/%016x/", m.Hash())
}

func TestEnterNamesTheMapIfThereIsOne(t *testing.T) {
	for _, walls := range [][]space.Wall{nil, {space.Rect(900, 900, 1, 1)}} {
		onFakeClock(t, func(t *testing.T, s *stage) {
			m, err := space.NewMap(walls...)
			must(t, err)
			s.rules.Worlds[0].Map = m
			r := s.dial()
			r.hello("ann")
			expect[*wire.Welcome](r)
			if name := expect[*wire.Enter](r).Walls; walls == nil {
				wantEqual(t, "the name", name, "")
			} else {
				wantText(t, s.get("/orrery/walls/1/"+name+"/0/0"), "200 ", "900.5")
			}
		})
	}
}

func TestRegionHasTheWallsThatTouchIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		path := s.giveWalls(space.Rect(1000, 8, 32, 0.2), space.Polygon(space.Vec{X: -9, Y: -9}, space.Vec{X: -1, Y: -9}, space.Vec{X: -9, Y: -1}))
		const rect = `200 {"pieces":[[0,0,1016,8.1,1016,8.1,16,0.1,0]],"rings":[]}`
		wantEqual(t, "one side of a border", s.get(path+"0/0"), rect)
		wantEqual(t, "the other", s.get(path+"1/0"), rect)
		wantEqual(t, "far away", s.get(path+"2000000/-7"), `200 {"pieces":[],"rings":[]}`)
		wantEqual(t, "a polygon", s.get(path+"-1/-1"), `200 {"pieces":[[1,2,-9,-9,-1,-9,0,0,0,0],[2,2,-1,-9,-9,-1,0,0,0,0],`+
			`[3,2,-9,-1,-9,-9,0,0,0,0],[4,3,-9,-9,-1,-1,0,0,0,0]],"rings":[[-9,-9,-1,-9,-9,-1]]}`)
		for _, bad := range []string{path, path + "0", path + "0/0/0", path + "x/0", path + "0/99999999999", "/orrery/walls/1/abc/0/0", "/orrery/walls/1//0/0"} {
			wantText(t, s.get(bad), "404 no such region")
		}
	})
}

func TestRegionIsCompressedCachedAndSharedWithAllowedOrigins(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		var tiles []space.Wall
		for i := range 10_000 {
			tiles = append(tiles, space.Rect(float64(i%100*32+1), float64(i/100*32+1), 30, 30))
		}
		path := s.giveWalls(tiles...)
		s.options.Origins = []string{"https://friend.test"}
		s.start()
		for origin, allowed := range map[string]string{"https://friend.test": "https://friend.test", "https://stranger.test": ""} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+path+"1/1", nil)
			must(t, err)
			request.Header.Set("Origin", origin)
			response, err := s.http.Do(request)
			must(t, err)
			var region struct{ Pieces [][]float64 }
			must(t, json.NewDecoder(response.Body).Decode(&region))
			must(t, response.Body.Close())
			wantEqual(t, "the walls", len(region.Pieces), 32*32)
			wantEqual(t, "it came compressed", response.Uncompressed, true)
			wantEqual(t, "who may read it", response.Header.Get("Access-Control-Allow-Origin"), allowed)
			wantText(t, fmt.Sprint(response.Header["Cache-Control"], response.Header["Vary"]), "immutable", "Origin")
		}
	})
}
