package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// tables returns, as Markdown, every figure, Orrery's ratios to the others, and what each server holds.
func tables(all results) string {
	return strings.Join([]string{figureTable(all), ratioTable(all), limitTable(all)}, "\n")
}

func figureTable(all results) string {
	rows := [][]string{{"case", "server", "CPU", "µs a player a tick", "MB", "KB a player", "bytes a second to a client", "held"}}
	for _, f := range all {
		players := float64(f.players)
		rows = append(rows, []string{
			caseName(f.trial), titles[f.server],
			fmt.Sprintf("%.2f", f.cpu), fmt.Sprintf("%.1f", f.cpu*1e6/30/players),
			thousands(f.megabytes), thousands(f.megabytes * 1000 / players),
			thousands(f.bytes), fmt.Sprintf("%d of %d", f.held, f.runs),
		})
	}
	return markdown(rows)
}

func ratioTable(all results) string {
	rows := [][]string{{"Orrery in", "CPU against the floor", "CPU against Colyseus", "memory against Colyseus", "bytes against Colyseus"}}
	for _, f := range all {
		if f.server != orrery {
			continue
		}
		ratios := make([]string, 4)
		if other, ok := all.rival(f, floor); ok {
			ratios[0] = times(f.cpu, other.cpu)
		}
		if other, ok := all.rival(f, colyseus); ok {
			ratios[1], ratios[2] = times(f.cpu, other.cpu), times(f.megabytes, other.megabytes)
			if f.bytes > 0 {
				ratios[3] = fmt.Sprintf("1/%.1f", other.bytes/f.bytes)
			}
		}
		if slices.Max(ratios) != "" {
			rows = append(rows, append([]string{caseName(f.trial)}, ratios...))
		}
	}
	return markdown(rows)
}

func limitTable(all results) string {
	rows := [][]string{{"players that one core holds", "Orrery", "Colyseus", "floor", "Orrery against Colyseus"}}
	for _, scene := range scenes[1:] {
		row, most, tooMany := []string{"`" + scene + "`"}, map[string]float64{}, map[string]float64{}
		for _, server := range servers {
			held, failed := all.series(server, scene).limit()
			most[server], tooMany[server] = float64(held), float64(failed)
			var cell []string
			if held > 0 {
				cell = append(cell, thousands(float64(held)))
			}
			if failed > 0 {
				cell = append(cell, "not "+thousands(float64(failed)))
			} else if held > 0 {
				cell = append(cell, "the most tried")
			}
			row = append(row, strings.Join(cell, ", "))
		}
		ratio := times(most[orrery], most[colyseus])
		if least := times(most[orrery], tooMany[colyseus]); least != "" && ratio != "" {
			ratio += ", and at least " + least
		}
		if slices.Max(row[1:]) != "" {
			rows = append(rows, append(row, ratio))
		}
	}
	return markdown(rows)
}

// markdown returns a table whose first row is its head, or nothing if that is all.
func markdown(rows [][]string) string {
	if len(rows) == 1 {
		return ""
	}
	var text strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	return text.String()
}

func caseName(c trial) string { return "`" + c.scene + "` " + thousands(float64(c.players)) }

func times(a, b float64) string {
	if a == 0 || b == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f×", a/b)
}

func thousands(x float64) string {
	digits := strconv.Itoa(int(math.Round(x)))
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
