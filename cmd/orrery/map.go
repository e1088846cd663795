package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/internal/assets/tmx"
	"github.com/orrery/orrery/space"
)

type mapCommand struct {
	File  string `arg:"" help:"A map saved by Tiled, as XML or JSON."`
	JSON  bool   `xor:"output" help:"Print every tile and object as JSON."`
	Solid *pixel `xor:"output" placeholder:"X,Y" help:"Print whether that pixel is inside a wall."`

	Walls   []string `placeholder:"NAME" sep:"none" help:"Count a layer, a class or a bool property of this name as solid, as Walls does in a game. It can be repeated."`
	Project string   `placeholder:"FILE" help:"The .tiled-project file with the defaults of the classes. By default it is the nearest in or above the map's folder."`
}

func (*mapCommand) Help() string {
	return `Examples:

  orrery map web/maps/hub.tmx
  orrery map web/maps/hub.tmx --solid -16,40.5
  orrery map web/maps/hub.tmx --walls Collision`
}

func (c *mapCommand) Run(t *terminal) error {
	if err := c.findProject(); err != nil {
		return err
	}
	m, err := tmx.LoadInProject(disk{}, c.Project, c.File)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(t.out)
	switch {
	case c.JSON:
		err = listMap(out, m)
	case c.Solid != nil:
		var walls *space.Map
		walls, _, err = m.Walls(c.Walls...)
		if err == nil {
			fmt.Fprintln(out, walls.Contains(c.Solid.inside()))
		}
	default:
		err = c.printSummary(out, m)
	}
	if failed := out.Flush(); failed != nil {
		return failed
	}
	return err
}

// findProject sets Project, unless it was given. It uses the map's absolute path, so that the
// search goes above the working directory too.
func (c *mapCommand) findProject() error {
	if c.Project != "" {
		return nil
	}
	file, err := filepath.Abs(strings.ReplaceAll(c.File, `\`, "/"))
	if err == nil {
		c.Project, err = tmx.FindProject(disk{}, file)
	}
	return err
}

// pixel is the value of --solid.
type pixel space.Vec

// inside returns a point just within the pixel, so that the first pixel past a wall is not taken
// for its border.
func (p pixel) inside() space.Vec { return space.Vec{X: p.X + 0x1p-12, Y: p.Y + 0x1p-12} }

// Decode parses the next argument even if it looks like a flag, as a negative number does.
func (p *pixel) Decode(ctx *kong.DecodeContext) error {
	word := ""
	if token := ctx.Scan.Pop(); !token.IsEOL() {
		word = fmt.Sprint(token.Value)
	}
	first, second, _ := strings.Cut(word, ",")
	x, badX := strconv.ParseFloat(strings.TrimSpace(first), 64)
	y, badY := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if badX != nil || badY != nil || !(math.Abs(x)+math.Abs(y) <= math.MaxFloat64) {
		return fmt.Errorf("%q is not a pixel; give two numbers, such as -16,40.5", word)
	}
	*p = pixel{X: x, Y: y}
	return nil
}

// disk is a file system that opens any path. [os.DirFS] would not let a map use a tileset in a
// folder above its own.
type disk struct{}

func (disk) Open(name string) (fs.File, error)     { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
