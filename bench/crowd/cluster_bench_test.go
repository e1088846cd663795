//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

// watcher is a client that notes the gap before each enter's first frame, and the ticks that it was set back by.
type watcher struct {
	mu      sync.Mutex
	conn    *client.Client
	last    *client.View
	heard   time.Time
	pauses  []time.Duration
	setback uint64
}

func (w *watcher) updated() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn == nil {
		return
	}
	view := w.conn.View()
	if w.last != nil && view.Epoch() != w.last.Epoch() {
		w.pauses, w.setback = append(w.pauses, time.Since(w.heard)), max(w.setback, w.last.Tick()-min(w.last.Tick(), view.Tick()))
	}
	w.last, w.heard = view, time.Now()
}

// field is three nodes, one of which has a saved world of 1,000 residents who all move, and ten players.
func field(b *testing.B) (f *fleet, awaitEnters func(count int), report func()) {
	f = newFleet(b, []string{"CROWD_SCENE=field", "CROWD_PLAYERS=100", "CROWD_SAVED=1"}, "fsync=on")
	f.grow(3)
	scene, err := sceneNamed("field", "100")
	f.must(err)
	watchers := make([]watcher, 10)
	for i := range watchers {
		w := &watchers[i]
		conn, err := client.Connect(b.Context(), scene.game(), f.nodes[i%3].url(), client.Options{Transport: client.WebSocket, OnUpdate: w.updated})
		f.must(err)
		b.Cleanup(conn.Close)
		w.mu.Lock()
		w.conn = conn
		w.mu.Unlock()
	}
	time.Sleep(2 * time.Second)
	awaitEnters = func(count int) {
		for i := range watchers {
			f.await("a player to be back", func() bool {
				watchers[i].mu.Lock()
				defer watchers[i].mu.Unlock()
				return len(watchers[i].pauses) >= count
			})
		}
	}
	return f, awaitEnters, func() {
		var pauses []time.Duration
		var setback uint64
		for i := range watchers {
			pauses, setback = append(pauses, watchers[i].pauses...), max(setback, watchers[i].setback)
		}
		slices.Sort(pauses)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(pauses[len(pauses)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(pauses[len(pauses)*99/100].Seconds()*1000, "p99-ms")
		b.ReportMetric(float64(setback)/30, "most-lost-s")
	}
}

// BenchmarkMovePause gives the time between a player's last frame from one node and their first from the next.
func BenchmarkMovePause(b *testing.B) {
	f, awaitEnters, report := field(b)
	for moves := 1; b.Loop(); moves++ {
		p, world := f.busiest()
		_, err := p.admin(b.Context(), "move", moveOrder(world, 0))
		f.must(err)
		awaitEnters(moves)
		time.Sleep(300 * time.Millisecond)
	}
	report()
}

// BenchmarkTakeOver gives the same for a node that is killed, and for one that goes silent, as a lost machine does.
func BenchmarkTakeOver(b *testing.B) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		b.Run(name, func(b *testing.B) {
			f, awaitEnters, report := field(b)
			for deaths := 1; b.Loop(); deaths++ {
				p, _ := f.busiest()
				f.must(p.Process.Signal(signal))
				awaitEnters(deaths)
				p.stop(syscall.SIGKILL)
				f.revive(p)
				f.awaitWhole()
				time.Sleep(time.Second + time.Duration(deaths)*370*time.Millisecond%time.Second) // anywhere between two saves
			}
			report()
		})
	}
}

// BenchmarkDuelLoad gives what 400 players in 200 saved duels cost one server, and its database. One operation is a second.
// In the cluster two more nodes join once all are in, so that the server has the same players as it has alone.
func BenchmarkDuelLoad(b *testing.B) {
	for _, mode := range []string{"sqlite", "postgres", "cluster"} {
		b.Run(mode, func(b *testing.B) {
			f, addr := newFleet(b, []string{"CROWD_SCENE=duel", "CROWD_SAVED=1"}, "fsync=on"), pgtest.FreeAddr(b)
			p := f.serve(addr, map[string][]string{
				"sqlite": {"--data", b.TempDir()}, "postgres": {"--postgres", f.url},
				"cluster": {"--postgres", f.url, "--nats", f.nats.URL, "--advertise", "http://" + addr},
			}[mode]...)
			f.fill(p, 400)
			if mode == "cluster" {
				f.nodes = append(f.nodes, p)
				f.grow(2)
			}
			time.Sleep(3 * time.Second)

			var backends []int // with those that write the log and the pages
			f.must(f.db.QueryRow(b.Context(), `SELECT array_agg(pid) FROM pg_stat_activity`).Scan(&backends))
			read := func() [3]float64 {
				var database float64
				for _, pid := range backends {
					database += f.cpuOf(pid)
				}
				return [3]float64{f.cpuOf(p.Process.Pid), database, float64(f.count(`SELECT (pg_current_wal_lsn() - '0/0')::bigint`))}
			}
			before := read()
			for b.Loop() {
				time.Sleep(time.Second)
			}
			after, seconds := read(), b.Elapsed().Seconds()
			totals, err := p.admin(b.Context(), "worlds", `{"filter":"none"}`)
			f.must(err)
			if !strings.Contains(totals, `"connections":400`) {
				b.Fatalf("not all have stayed, so the figures are too low: %s", totals)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(after[0]-before[0])/seconds, "server-%core")
			b.ReportMetric(100*(after[1]-before[1])/seconds, "postgres-%core")
			b.ReportMetric((after[2]-before[2])/seconds/1000, "wal-kB/s")
		})
	}
}

// cpuOf returns the seconds for which a process has run, or 0 if there is none.
func (f *fleet) cpuOf(pid int) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return 0
	}
	f.must(err)
	_, rest, _ := strings.Cut(string(stat), ") ")
	user, err := strconv.ParseFloat(strings.Fields(rest)[11], 64)
	f.must(err)
	system, err := strconv.ParseFloat(strings.Fields(rest)[12], 64)
	f.must(err)
	return (user + system) / 100
}
