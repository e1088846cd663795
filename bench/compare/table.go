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
		sent := ""
		if f.bytes > 0 {
			sent = thousands(f.bytes)
		}
		rows = append(rows, []string{
			caseName(f.trial), titles[f.server],
			fmt.Sprintf("%.2f", f.cpu), fmt.Sprintf("%.1f", f.cpu*1e6/30/players),
			thousands(f.megabytes), thousands(f.megabytes * 1000 / players),
			sent, fmt.Sprintf("%d of %d", f.held, f.runs),
		})
	}
	return markdown(rows)
}

func ratioTable(all results) string {
	rows := [][]string{{"case", "server", "CPU against the floor", "best peer", "CPU against it", "memory against it", "bytes against it"}}
	for _, f := range all {
		if !slices.Contains(orreries, f.server) {
			continue
		}
		ratios := make([]string, 5)
		if other, ok := all.rival(f, floor); ok {
			ratios[0] = times(f.cpu, other.cpu)
		}
		if other, ok := all.bestPeer(f); ok {
			ratios[1] = titles[other.server]
			ratios[2] = times(f.cpu, other.cpu)
			ratios[3] = times(f.megabytes, other.megabytes)
			if f.bytes > 0 {
				ratios[4] = fmt.Sprintf("1/%.1f", other.bytes/f.bytes)
			}
		}
		if slices.Max(ratios) != "" {
			rows = append(rows, append([]string{caseName(f.trial), titles[f.server]}, ratios...))
		}
	}
	return markdown(rows)
}

func limitTable(all results) string {
	rows := [][]string{{"scene", "server", "players that one core holds", "against the best peer"}}
	for _, scene := range scenes[1:] {
		for _, server := range servers {
			held, failed := all.series(server, scene).limit()
			if held+failed == 0 {
				continue
			}
			ratio := ""
			if slices.Contains(orreries, server) {
				ratio = againstPeers(all, scene, held)
			}
			rows = append(rows, []string{"`" + scene + "`", titles[server], limitText(held, failed), ratio})
		}
	}
	return markdown(rows)
}

func limitText(held, failed int) string {
	switch {
	case held == 0:
		return "not " + thousands(float64(failed))
	case failed == 0:
		return thousands(float64(held)) + ", the most tried"
	default:
		return thousands(float64(held)) + ", not " + thousands(float64(failed))
	}
}

// againstPeers compares a number of players with the most that any peer held. If every peer also
// failed at some number, it adds the ratio that is certain.
func againstPeers(all results, scene string, players int) string {
	mostHeld, mostFailed, allFailed := 0, 0, true
	for _, peer := range peers {
		held, failed := all.series(peer, scene).limit()
		mostHeld = max(mostHeld, held)
		mostFailed = max(mostFailed, failed)
		allFailed = allFailed && (failed > 0 || held == 0)
	}
	ratio := times(float64(players), float64(mostHeld))
	if ratio != "" && allFailed {
		ratio += ", and at least " + times(float64(players), float64(mostFailed))
	}
	return ratio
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
