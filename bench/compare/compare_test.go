package main

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// climbed returns the players of each run that a plan makes of a server, given the updates a second of its nth run.
func climbed(t *testing.T, cases string, updates func(players, n int) float64) (tried []int) {
	t.Helper()
	ladders, err := parseLadders([]string{cases})
	if err != nil {
		t.Fatal(err)
	}
	p := plan{servers: []string{orrery}, runs: 1, tries: 3, measure: func(c trial) (r run, _ error) {
		r.Load.UpdatesPerSecond = updates(c.players, len(tried))
		r.Holds = r.Load.UpdatesPerSecond == 30
		tried = append(tried, c.players)
		return r, nil
	}}
	if err := p.climb(ladders[0]); err != nil {
		t.Fatal(err)
	}
	return tried
}

func TestPlanSpendsRunsWhereTheyMatter(t *testing.T) {
	upTo := func(limit int, beyond float64) func(int, int) float64 {
		return func(players, _ int) float64 {
			if players > limit {
				return beyond
			}
			return 30
		}
	}
	for name, c := range map[string]struct {
		cases   string
		updates func(players, n int) float64
		want    []int
	}{
		"repeats what it is told to": {"field:500x3,200", upTo(500, 0), []int{200, 500, 500, 500}},
		"goes on while it holds":     {"duel:2000+", upTo(2500, 10), []int{2000, 2500, 3000}},
		"stops at the ceiling":       {"duel:3500+", upTo(9000, 0), []int{3500, 4000}},
		"narrows a wide gap":         {"field:200,500,1000", upTo(280, 10), []int{200, 500, 350, 270}},
		"gives a near miss 3 tries":  {"field:200,250,300", upTo(200, 29), []int{200, 250, 250, 250}},
		"stops at the first to hold": {"field:200,250", func(_, n int) float64 { return float64(min(29+n, 30)) }, []int{200, 200, 250}},
	} {
		if diff := cmp.Diff(c.want, climbed(t, c.cases, c.updates)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMistakenCaseIsRefusedByName(t *testing.T) {
	for _, text := range []string{"field", "market:40", "field:0", "field:200,", "field:200+,500", "hub:40x"} {
		if _, err := parseLadders([]string{text}); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestReportGivesMediansAndComparesOnlyWhatHeld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "runs.jsonl")
	add := func(server string, players int, cpu float64, bytes int, holds bool) {
		const line = `{"server": %q, "scene": "field", "players": %d, "cpu": %v, "rssMB": 50, "bytesPerClient": %d, "load": null, "holds": %v}` + "\n"
		if err := appendLine(path, fmt.Appendf(nil, line, server, players, cpu, bytes, holds)); err != nil {
			t.Fatal(err)
		}
	}
	add("bin/crowd", 1000, 0.9, 1000, false)
	add("bin/crowd", 1000, 0.4, 1000, true)
	add("bin/crowd", 1000, 0.3, 1000, true)
	add("bin/crowd", 200, 0.1, 1000, true)
	add("colyseus", 200, 0.8, 20000, true)
	add("colyseus", 1000, 1, 4000, false)
	add("floor", 1000, 0.5, 3060, true)
	add("colyseus-bun", 200, 0.4, 20000, true)
	add("colyseus-bun", 500, 1, 20000, false)
	const asDeployed = `{"server": "bin/crowd", "deployed": "auto", "scene": "field", "players": 200, "cpu": 0.2, "rssMB": 50, "bytesPerClient": 9, "holds": true}`
	if err := appendLine(path, []byte(asDeployed)); err != nil {
		t.Fatal(err)
	}
	all, err := readResults(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		"| `field` 1,000 | Orrery | 0.40 | 13.3 | 50 | 50 | 1,000 | 2 of 3 |",
		"| `field` 200 | Orrery |  | Colyseus on Bun | 0.25× | 1.00× | 1/20.0 |",
		"| `field` 200 | Orrery as deployed |  | Colyseus on Bun | 0.50× | 1.00× |  |",
		"| `field` 1,000 | Orrery | 0.80× |  |  |  |  |",
		"| `field` | Orrery | 1,000, the most tried | 5.00×, and at least 1.00× |",
		"| `field` | Colyseus on Bun | 200, not 500 |  |",
	} {
		if got := tables(all); !strings.Contains(got, row) {
			t.Errorf("no row %s in\n%s", row, got)
		}
	}

	var drawn struct {
		Held   []struct{} `xml:"circle"`
		Missed []struct{} `xml:"path"`
		Bars   []struct{} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(plot(all)), &drawn); err != nil {
		t.Fatal(err)
	}
	const inLegend = 1
	if len(drawn.Held) != 6+inLegend || len(drawn.Missed) != 2+inLegend || len(drawn.Bars) != 2 {
		t.Errorf("the plot has %d dots, %d crosses and %d bars", len(drawn.Held), len(drawn.Missed), len(drawn.Bars))
	}
}
