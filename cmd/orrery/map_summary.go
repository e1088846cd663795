package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/orrery/orrery/internal/assets/tmx"
)

// printSummary describes a map for a person. If its walls cannot be built, it prints the rest and
// then returns the error.
func (c *mapCommand) printSummary(out io.Writer, m *tmx.Map) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()

	size := fmt.Sprintf("%d x %d cells", m.Width, m.Height)
	if m.Infinite {
		size = "infinite, with cells"
	}
	fmt.Fprintf(w, "%s: %s, %s of %g x %g px", m.File, m.Orientation, size, m.Cell.X, m.Cell.Y)
	if lo, hi := m.Extent(); m.Orientation == tmx.Orthogonal {
		fmt.Fprintf(w, ", from %g,%g to %g,%g", lo.X, lo.Y, hi.X, hi.Y)
	}
	fmt.Fprintln(w)
	if c.Project != "" {
		fmt.Fprintf(w,
			"Classes are from %s. A game reads that only if it is in the fs.FS with the map.\n",
			printable(c.Project))
	}

	var tilesets, layers, classes []string
	for _, set := range m.Tilesets {
		if set.File == m.File {
			tilesets = append(tilesets, printable(set.Name)+"\tin the map")
		} else {
			tilesets = append(tilesets, printable(set.Name)+"\t"+printable(set.File))
		}
	}
	byClass := map[string]int{}
	for _, l := range m.Layers {
		layers = append(layers, printable(l.Path)+"\t"+describeLayer(l))
		for _, o := range l.Objects {
			byClass[cmp.Or(o.Class, "(no class)")]++
		}
	}
	for _, class := range slices.Sorted(maps.Keys(byClass)) {
		classes = append(classes, fmt.Sprintf("%s\t%d", printable(class), byClass[class]))
	}
	section(w, "Tilesets", tilesets)
	section(w, "Layers, from the bottom", layers)
	section(w, "Objects", classes)

	if m.Orientation != tmx.Orthogonal {
		fmt.Fprintf(w, "\nWalls, the places of objects and drawing are not supported on %s maps.\n",
			m.Orientation)
		return nil
	}
	return c.printWalls(w, m)
}

func (c *mapCommand) printWalls(w io.Writer, m *tmx.Map) error {
	_, walls, err := m.Walls(c.Walls...)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\nWalls: %s\n", countOf(walls, "shape"))
	suggested := m.SuggestMarks(c.Walls)
	for _, mark := range suggested {
		fmt.Fprintf(w, "%q is not solid. If it should be, call m.Walls(%[1]q) in the game, "+
			"and try it here with --walls %[1]q.\n", mark)
	}
	if walls == 0 && len(suggested) == 0 {
		fmt.Fprintln(w,
			`To make a layer or a class solid, give it the bool property "solid", `+
				`or name it in the game's m.Walls(...).`)
	}
	return nil
}

func section(w io.Writer, title string, rows []string) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s\n  %s\n", title, strings.Join(rows, "\n  "))
	}
}

func describeLayer(l *tmx.Layer) string {
	text := l.Kind
	switch l.Kind {
	case tmx.TileLayer:
		tiles := 0
		for range l.Cells() {
			tiles++
		}
		text = countOf(tiles, "tile")
	case tmx.ObjectLayer:
		text = countOf(len(l.Objects), "object")
	}
	if solid := l.Properties["solid"]; solid == true || solid == "true" {
		text += ", solid"
	}
	if !l.Visible {
		text += ", hidden"
	}
	if l.Offset.X != 0 || l.Offset.Y != 0 {
		text += fmt.Sprintf(", moved by %g,%g", l.Offset.X, l.Offset.Y)
	}
	return text
}

// countOf formats a number with a noun, as in "1 tile" or "2 tiles".
func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// printable quotes a name that is empty or has control characters, which a terminal would act on.
func printable(name string) string {
	if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
