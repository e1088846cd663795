package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	onwardStep  = 500
	mostPlayers = 4000
	// A run with fewer updates a second was overloaded, not unlucky, and is not tried again.
	narrowMiss = 24
	// What a server holds is known well enough once what it does not hold is at most this many times more.
	closeEnough = 1.35
)

// A ladder is one scene at rising numbers of players.
type ladder struct {
	scene string
	rungs []rung
}

type rung struct{ players, runs int }

var ladderSyntax = regexp.MustCompile(`^(hub|field|curves|duel):((?:[1-9]\d{0,4}(?:x[1-9])?,)*[1-9]\d{0,4}(?:x[1-9])?)(\+?)$`)

func parseLadders(cases []string) (ladders []ladder, err error) {
	for _, text := range cases {
		parts := ladderSyntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("case %q: want hub, field, curves or duel and its players, as in field:200,1000x3,2000+", text)
		}
		l := ladder{scene: parts[1]}
		for step := range strings.SplitSeq(parts[2], ",") {
			players, runs, _ := strings.Cut(step, "x")
			var r rung
			r.players, _ = strconv.Atoi(players) // the syntax has seen to both
			r.runs, _ = strconv.Atoi(runs)
			l.rungs = append(l.rungs, r)
		}
		slices.SortFunc(l.rungs, func(a, b rung) int { return a.players - b.players })
		for n := l.rungs[len(l.rungs)-1].players + onwardStep; parts[3] == "+" && n <= mostPlayers; n += onwardStep {
			l.rungs = append(l.rungs, rung{players: n})
		}
		ladders = append(ladders, l)
	}
	return ladders, nil
}

// A plan decides which runs are worth their time. It treats every server alike.
type plan struct {
	servers     []string
	runs, tries int
	measure     func(trial) (run, error)
}

// climb takes each server up a ladder as far as the first rung that it does not hold, and then narrows down its limit.
func (p plan) climb(l ladder) error {
	climbing, held := p.servers, 0
	for _, r := range l.rungs {
		holders, err := p.try(climbing, l.scene, r)
		if err != nil {
			return err
		}
		for _, server := range climbing {
			if held > 0 && !slices.Contains(holders, server) {
				if err := p.narrow(server, l.scene, held, r.players); err != nil {
					return err
				}
			}
		}
		climbing, held = holders, r.players
	}
	return nil
}

// try returns the servers that hold a rung. They take turns, so that a slow minute of the machine's falls on them all.
func (p plan) try(servers []string, scene string, r rung) (holders []string, err error) {
	wanted := max(1, p.runs, r.runs)
	held, near := map[string]bool{}, map[string]bool{}
	for round := range max(wanted, p.tries) {
		for _, server := range servers {
			if round >= wanted && (held[server] || !near[server]) {
				continue
			}
			got, err := p.measure(trial{server, scene, r.players})
			if err != nil {
				return nil, err
			}
			held[server] = held[server] || got.Holds
			near[server] = near[server] || got.Load.UpdatesPerSecond >= narrowMiss
		}
	}
	return slices.DeleteFunc(slices.Clone(servers), func(server string) bool { return !held[server] }), nil
}

func (p plan) narrow(server, scene string, held, failed int) error {
	for float64(failed) > closeEnough*float64(held) {
		between := (held + failed) / 20 * 10 // round, and even for duels
		if between <= held {
			break
		}
		holders, err := p.try([]string{server}, scene, rung{players: between})
		if err != nil {
			return err
		}
		if len(holders) > 0 {
			held = between
		} else {
			failed = between
		}
	}
	return nil
}
