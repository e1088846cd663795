package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// These are the servers. The first three are one build of Orrery, run in different ways.
const (
	orrery       = "orrery"       // Plain WebSocket, with nothing saved.
	deployed     = "deployed"     // TLS, saving, and the transport that a browser would choose.
	webTransport = "webtransport" // As deployed, but with every bot on WebTransport.
	colyseus     = "colyseus"
	colyseusBun  = "colyseus-bun"
	floor        = "floor"
)

// These are in the order of the report.
var (
	scenes   = []string{"hub", "field", "curves", "duel"}
	orreries = []string{orrery, deployed, webTransport}
	peers    = []string{colyseus, colyseusBun}
	servers  = slices.Concat(orreries, peers, []string{floor})
)

var titles = map[string]string{
	orrery:       "Orrery",
	deployed:     "Orrery as deployed",
	webTransport: "Orrery on WebTransport",
	colyseus:     "Colyseus on Node",
	colyseusBun:  "Colyseus on Bun",
	floor:        "floor",
}

// transports has the bots' transport for each server that the ruler runs as deployed.
var transports = map[string]string{deployed: "auto", webTransport: "webtransport"}

// A trial is what the ruler is asked to run.
type trial struct {
	server, scene string
	players       int
}

func (c trial) String() string { return fmt.Sprintf("%s %d on %s", c.scene, c.players, c.server) }

// A run is a line that the ruler printed.
type run struct {
	Server, Scene              string
	Deployed                   string // The bots' transport, if Orrery ran as deployed.
	Players                    int
	CPU, RSSMB, BytesPerClient float64
	Load                       struct{ UpdatesPerSecond, GapP99Ms float64 }
	Holds                      bool
}

func parseRun(line []byte) (r run, err error) {
	if err := json.Unmarshal(line, &r); err != nil {
		return r, err
	}
	if !slices.Contains(scenes, r.Scene) || r.Players < 1 {
		return r, errors.New("not a run of hub, field, curves or duel")
	}
	if r.Deployed == "" {
		if !slices.Contains(servers, r.Server) {
			r.Server = orrery // The ruler knows it by its path.
		}
		return r, nil
	}
	r.BytesPerClient = 0 // The ruler counts only TCP, and so would flatter a run with datagrams.
	for server, transport := range transports {
		if transport == r.Deployed {
			r.Server = server
			return r, nil
		}
	}
	return r, fmt.Errorf("the report has no place for a run as deployed on %s", r.Deployed)
}

func appendLine(path string, line []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// A figure sums up the runs of one trial by their medians.
type figure struct {
	trial
	cpu, megabytes, bytes float64
	runs, held            int
}

// results are ordered by scene, players and server.
type results []figure

func readResults(path string) (results, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var runs []run
	for i, line := range bytes.Split(bytes.TrimSpace(text), []byte("\n")) {
		r, err := parseRun(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		runs = append(runs, r)
	}
	return summarise(runs), nil
}

func summarise(runs []run) (all results) {
	byTrial := map[trial][]run{}
	for _, r := range runs {
		c := trial{r.Server, r.Scene, r.Players}
		byTrial[c] = append(byTrial[c], r)
	}
	for _, c := range slices.SortedFunc(maps.Keys(byTrial), reportOrder) {
		f := figure{trial: c, runs: len(byTrial[c])}
		var cpu, megabytes, sent []float64
		for _, r := range byTrial[c] {
			cpu, megabytes, sent = append(cpu, r.CPU), append(megabytes, r.RSSMB), append(sent, r.BytesPerClient)
			if r.Holds {
				f.held++
			}
		}
		f.cpu, f.megabytes, f.bytes = median(cpu), median(megabytes), median(sent)
		all = append(all, f)
	}
	return all
}

func reportOrder(a, b trial) int {
	return cmp.Or(
		slices.Index(scenes, a.scene)-slices.Index(scenes, b.scene),
		a.players-b.players,
		slices.Index(servers, a.server)-slices.Index(servers, b.server),
	)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// series returns one server's figures in one scene.
func (all results) series(server, scene string) results {
	return slices.DeleteFunc(slices.Clone(all), func(f figure) bool { return f.server != server || f.scene != scene })
}

// rival returns another server's figure beside f, if both held: one that is overloaded does less than the whole job.
func (all results) rival(f figure, server string) (figure, bool) {
	for _, other := range all.series(server, f.scene) {
		if other.players == f.players {
			return other, f.held > 0 && other.held > 0
		}
	}
	return figure{}, false
}

// bestPeer returns the figure beside f of the peer that held with the least CPU.
func (all results) bestPeer(f figure) (best figure, found bool) {
	for _, peer := range peers {
		if other, ok := all.rival(f, peer); ok && (!found || other.cpu < best.cpu) {
			best, found = other, true
		}
	}
	return best, found
}

// measured returns the servers that have a figure, in the order of the report.
func (all results) measured() []string {
	return slices.DeleteFunc(slices.Clone(servers), func(server string) bool {
		return !slices.ContainsFunc(all, func(f figure) bool { return f.server == server })
	})
}

// limit returns the most players that a series held, and the fewest above that which it did not. Either may be 0.
func (all results) limit() (held, failed int) {
	for _, f := range all {
		if f.held > 0 {
			held, failed = f.players, 0
		} else if failed == 0 {
			failed = f.players
		}
	}
	return held, failed
}
