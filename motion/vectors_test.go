package motion_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

var (
	rewrite     = flag.Bool("rewrite", false, "write the shared vectors anew")
	vectorWalks = flag.Int("walks", 12, "how many walks the shared vectors have in each scene")
)

// vectorsPath is read by the TypeScript client's tests too. It has a scene a line, each followed by its walks.
const vectorsPath = "../testdata/motion.jsonl"

type scene struct {
	Scene    string                     `json:"scene"`
	TickRate int                        `json:"tickRate"`
	Regions  map[string]json.RawMessage `json:"regions"` // those that have walls
	Doors    [][5]float64               `json:"doors"`   // x, y, radius, width, height

	centre space.Vec
	walls  []space.Wall
	starts []space.Vec // if there are any, a body takes one short leg each way from each, in place of wandering
}

type walk struct {
	From  [2]float64  `json:"from"`
	Body  *[3]float64 `json:"body"` // radius, width, height
	Speed float64     `json:"speed"`
	// Legs are a steering, the ticks for which it is held, the ticks of them that were blocked, and where they end.
	Legs [][6]float64 `json:"legs"`
}

func scenes(r *rand.Rand) []scene {
	point := func(centre space.Vec) space.Vec { return centre.Add(scatter(r, 100)) }
	tiles := func(centre space.Vec, side float64) (walls []space.Wall) {
		for i := range 100 {
			if x, y := i%10, i/10; x%9 == 0 || y%9 == 0 || r.IntN(6) == 0 {
				walls = append(walls, space.Rect(centre.X+float64(float64(x-5)*side), centre.Y+float64(float64(y-5)*side), side, side))
			}
		}
		return walls
	}
	shapes := func(c space.Vec) (walls []space.Wall) {
		for range 3 {
			walls = append(walls, space.Circle(point(c), 15.5), space.Capsule(point(c), point(c), 3), space.Polyline(point(c), point(c), point(c)))
		}
		return append(walls, space.Polyline(c.Add(v(-120, 0)), c.Add(v(0, 130)), c.Add(v(125, 0)), c.Add(v(0, -120)), c.Add(v(-120, 0))))
	}
	var star []space.Vec
	for i := range 14 {
		star = append(star, space.Heading(float64(i)*math.Pi/7).Scale(float64(40+i%2*70)))
	}
	doors := [][5]float64{{0, 0, 0, 32, 8}, {32, 0, 0, 32, 8}, {-40, 30, 12, 0, 0}, {20, -50, 4, 10, 40}, {20, -50, 4, 10, 40}, {64, 64, 0, 0, 0}}
	far := v(-3e6, 5e7)
	return []scene{
		{Scene: "open ground", TickRate: 30},
		{Scene: "tiles across four regions", TickRate: 30, walls: tiles(v(1024, -1024), 32), centre: v(1024, -1024)},
		{Scene: "tiles of an odd size", TickRate: 60, walls: tiles(v(0.1, 0.7), 23.3)},
		{Scene: "round and thin walls", TickRate: 20, walls: shapes(space.Vec{})},
		{Scene: "polygons", TickRate: 30, walls: []space.Wall{
			space.Polygon(star...), space.Polygon(v(-100, -100), v(0, -100), v(0, -60), v(-60, -60), v(-60, 0), v(-100, 0)),
		}},
		{Scene: "doors among tiles", TickRate: 30, walls: tiles(space.Vec{}, 32), Doors: doors},
		{Scene: "far from the origin", TickRate: 7, walls: shapes(far), centre: far},
		{Scene: "on borders and between equals", TickRate: 30, walls: []space.Wall{
			space.Polygon(v(0, 0), v(64, 0), v(96, 32), v(64, 64), v(0, 64)),
			space.Circle(v(-64, -16), 16), space.Circle(v(-32, -16), 16), space.Rect(-80, 64, 32, 32), space.Circle(v(-80, 48), 8),
		}, starts: []space.Vec{v(32, 0), v(0, 32), v(80, 16), v(64, 64), v(32, 1e-6), v(32, 32), v(-48, 0), v(-48, -16), v(-64, 48), v(-80, 60)}},
	}
}

func scatter(r *rand.Rand, reach float64) space.Vec {
	return v(float64(r.IntN(2001)-1000), float64(r.IntN(2001)-1000)).Scale(reach / 1000)
}

func (s *scene) start(t *testing.T) *orrerytest.Game {
	game := newGame(s.walls)
	game.Worlds[0].TickRate, s.Regions = s.TickRate, map[string]json.RawMessage{}
	for i := range 9 {
		x, y := int(math.Floor(s.centre.X/1024))+i%3-1, int(math.Floor(s.centre.Y/1024))+i/3-1
		least := v(float64(x), float64(y)).Scale(1024)
		if part := game.Worlds[0].Map.RegionJSON(least, least.Add(v(1024, 1024))); !bytes.HasPrefix(part, []byte(`{"pieces":[]`)) {
			s.Regions[fmt.Sprintf("%d/%d", x, y)] = part
		}
	}
	g := orrerytest.StartWith(t, game, orrerytest.Options{KeepAwake: true})
	for _, d := range s.Doors {
		g.World().Spawn(at(d[0], d[1]), motion.Body{Radius: d[2], Width: d[3], Height: d[4]}, motion.Wall{})
	}
	return g
}

// wander starts anywhere, and so at times inside a wall. It stays within 500 px of the scene's centre.
func (s *scene) wander(g *orrerytest.Game, r *rand.Rand, number int) walk {
	bodies := []*[3]float64{{8, 0, 0}, {0, 32, 32}, {16, 0, 0}, {3.3, 10, 20}, {0, 0, 0}, {0, 15, 9}, nil, {-1, 12, -4}}
	from := s.centre.Add(scatter(r, 100))
	if r.IntN(2) == 0 { // in line with tiles and corners
		from = s.centre.Add(v(float64(r.IntN(11)-5), float64(r.IntN(11)-5)).Scale(16))
	}
	k := walk{From: [2]float64{from.X, from.Y}, Body: bodies[number%len(bodies)], Speed: []float64{200, 200, 133.7, 900, 1500}[r.IntN(5)]}
	w := g.World()
	e := k.spawn(w)
	defer w.Destroy(e)
	for range 10 {
		steering := v(float64(r.IntN(3)-1), float64(r.IntN(3)-1))
		switch home := s.centre.Sub(where(w, e)); {
		case home.Len() > 200:
			steering = home.Scale(1e300)
		case r.IntN(3) == 0:
			steering = scatter(r, 1.25)
		}
		k.leg(g, e, steering, 1+r.IntN(int(280*float64(s.TickRate)/k.Speed)))
	}
	return k
}

func (k *walk) spawn(w *sim.World) sim.Entity {
	e := w.Spawn(at(k.From[0], k.From[1]), motion.Speed{Max: k.Speed})
	if b := k.Body; b != nil {
		w.Add(e, motion.Body{Radius: b[0], Width: b[1], Height: b[2]})
	}
	return e
}

func (k *walk) leg(g *orrerytest.Game, e sim.Entity, steering space.Vec, ticks int) {
	g.World().Add(e, motion.Steering(steering))
	g.Step(ticks)
	end, blocked := where(g.World(), e), len(orrerytest.Events[motion.WallHit](g))
	k.Legs = append(k.Legs, [6]float64{steering.X, steering.Y, float64(ticks), float64(blocked), end.X, end.Y})
}

func (s *scene) walks(g *orrerytest.Game, r *rand.Rand) (walks []walk) {
	for i := 0; i < *vectorWalks && s.starts == nil; i++ {
		walks = append(walks, s.wander(g, r, i))
	}
	for _, from := range s.starts {
		for i := range 9 {
			k := walk{From: [2]float64{from.X, from.Y}, Body: &[3]float64{8, 0, 0}, Speed: 200}
			e := k.spawn(g.World())
			k.leg(g, e, v(float64(i%3-1), float64(i/3-1)), 3)
			g.World().Destroy(e)
			walks = append(walks, k)
		}
	}
	return walks
}

func TestSharedVectorsAreWhatSteerAndMoveDo(t *testing.T) {
	var text bytes.Buffer
	r, lines := rand.New(rand.NewPCG(5, 5)), json.NewEncoder(&text)
	for _, s := range scenes(r) {
		g := s.start(t)
		expect(t, "writing a scene", lines.Encode(s), nil)
		for _, k := range s.walks(g, r) {
			expect(t, "writing a walk", lines.Encode(k), nil)
		}
	}
	if *rewrite {
		expect(t, "writing the file", os.WriteFile(vectorsPath, text.Bytes(), 0o644), nil)
	}
	if stored, err := os.ReadFile(vectorsPath); !bytes.Equal(stored, text.Bytes()) {
		t.Errorf("%s is not what Go does (%v); run go test ./motion -rewrite, and make sdk/js/src/predict/motion.ts match", vectorsPath, err)
	}
}
