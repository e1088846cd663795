package main

import (
	"fmt"
	"slices"
	"strings"
)

// The plot has no background, so its colours are all of a middle tone that shows on white and on black.
const ink = "#737d8a"

var colours = map[string]string{
	orrery:       "#2f81f7",
	deployed:     "#2da44e",
	webTransport: "#a371f7",
	colyseus:     "#db6d28",
	colyseusBun:  "#d6409f",
	floor:        ink,
}

const (
	plotWidth               = 860
	panelWidth, panelHeight = 350, 220
	panelTop, barsTop       = 90, 400
	barPitch                = 20
)

type canvas struct{ strings.Builder }

// plot returns an SVG of CPU against players in the scenes that grow, and of the bytes to a client.
func plot(all results) string {
	var c canvas
	c.legend(all.measured())
	c.cpuPanel(all, "field", "one large world", 50)
	c.cpuPanel(all, "duel", "many small worlds", 480)
	height := c.bytesPanel(all)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" viewBox="0 0 %[1]d %.0[2]f" role="img" font-family="system-ui, sans-serif" font-size="13">
<title>CPU against players, and bytes to a client, for Orrery, Colyseus and the floor</title>
%[3]s</svg>
`, plotWidth, height, c.String())
}

// legend has two rows of three servers, and the two marks to their right.
func (c *canvas) legend(servers []string) {
	for i, server := range servers {
		x, y := float64(50+210*(i%3)), float64(16+20*(i/3))
		c.line(x, y, x+24, y, stroke(server))
		c.text(x+30, y+4, colours[server], "", titles[server])
	}
	c.mark(725, 16, ink, true)
	c.text(737, 20, ink, "", "held")
	c.mark(725, 36, ink, false)
	c.text(737, 40, ink, "", "did not hold")
}

func (c *canvas) cpuPanel(all results, scene, title string, left float64) {
	most := onwardStep
	for _, f := range all {
		most = max(most, f.players)
	}
	step := onwardStep * (1 + (most-1)/(6*onwardStep))
	most = (most + step - 1) / step * step
	x := func(players int) float64 { return left + panelWidth*float64(players)/float64(most) }
	y := func(cpu float64) float64 { return panelTop + panelHeight*(1-cpu) }

	c.text(left, panelTop-18, ink, `font-weight="600"`, "CPU in "+scene+": "+title)
	for _, cpu := range []float64{0, 0.25, 0.5, 0.75, 1} {
		c.line(left, y(cpu), left+panelWidth, y(cpu), `stroke="`+ink+`" stroke-opacity="0.3"`)
		c.text(left-8, y(cpu)+4, ink, `text-anchor="end"`, fmt.Sprintf("%.0f%%", 100*cpu))
	}
	for players := 0; players <= most; players += step {
		c.text(x(players), y(0)+18, ink, `text-anchor="middle"`, thousands(float64(players)))
	}
	c.text(left+panelWidth/2, y(0)+38, ink, `text-anchor="middle"`, "players")
	for _, server := range slices.Backward(servers) {
		series := all.series(server, scene)
		for i, f := range series {
			if i > 0 {
				c.line(x(series[i-1].players), y(series[i-1].cpu), x(f.players), y(f.cpu), stroke(server))
			}
			c.mark(x(f.players), y(f.cpu), colours[server], f.held > 0)
		}
	}
}

// bytesPanel draws the smallest case of each scene that Orrery and a peer held, and returns where it ends. The floor's
// bytes are a constant, and are left out.
func (c *canvas) bytesPanel(all results) (bottom float64) {
	var pairs [][2]figure
	most := 1.0
	for _, scene := range scenes {
		for _, f := range all.series(orrery, scene) {
			if other, ok := all.bestPeer(f); ok {
				pairs, most = append(pairs, [2]figure{f, other}), max(most, f.bytes, other.bytes)
				break
			}
		}
	}
	const left, longest = 130, 540
	y := float64(barsTop)
	if len(pairs) > 0 {
		c.text(50, y-14, ink, `font-weight="600"`, "Bytes a second to each client")
	}
	for _, pair := range pairs {
		c.text(50, y+barPitch+2, ink, "", fmt.Sprintf("%s %s", pair[0].scene, thousands(float64(pair[0].players))))
		for _, f := range pair {
			length := longest * f.bytes / most
			fmt.Fprintf(c, `<rect x="%d" y="%.1f" width="%.1f" height="%d" fill="%s"/>`+"\n", left, y, length, barPitch-4, colours[f.server])
			c.text(left+length+8, y+13, colours[f.server], "", titles[f.server]+" "+thousands(f.bytes))
			y += barPitch
		}
		y += barPitch / 2
	}
	return y
}

func stroke(server string) string {
	style := `stroke="` + colours[server] + `" stroke-width="2"`
	if server == floor {
		style += ` stroke-dasharray="5 4"`
	}
	return style
}

func (c *canvas) mark(x, y float64, colour string, held bool) {
	if held {
		fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`+"\n", x, y, colour)
	} else {
		fmt.Fprintf(c, `<path d="M%.1f %.1f m-5 -5 l10 10 m0 -10 l-10 10" stroke="%s" stroke-width="2"/>`+"\n", x, y, colour)
	}
}

func (c *canvas) line(x1, y1, x2, y2 float64, style string) {
	fmt.Fprintf(c, `<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" %s/>`+"\n", x1, y1, x2, y2, style)
}

// text is given only this program's own words, which need no escaping.
func (c *canvas) text(x, y float64, colour, style, words string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" fill="%s" %s>%s</text>`+"\n", x, y, colour, style, words)
}
