//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

var savedField = []string{"CROWD_SCENE=field", "CROWD_PLAYERS=1000", "CROWD_SAVED=1"}

// fill has bots join a server, and waits until all are in.
func (f *fleet) fill(p *process, players int) {
	f.retry("the server", func() error {
		_, err := p.admin(f.t.Context(), "nodes", "")
		return err
	})
	bots := f.command("load", "--url", p.url(), "--players", fmt.Sprint(players), "--for", "1h", "--transport", "websocket")
	f.must(bots.Start())
	f.t.Cleanup(func() { _, _ = bots.Process.Kill(), bots.Wait() })
	f.retry("all to be in", func() error {
		worlds, err := p.admin(f.t.Context(), "worlds", "")
		if err == nil && !strings.Contains(worlds, fmt.Sprintf(`"players":%d`, players)) {
			return fmt.Errorf("the server has %.200s", worlds)
		}
		return err
	})
}

// BenchmarkJournalCost gives the CPU of a saved field of 1,000 on SQLite. One operation is a second. With no
// journal, every save has all movement.
func BenchmarkJournalCost(b *testing.B) {
	for _, flag := range []string{"--no-journal=false", "--no-journal"} {
		b.Run(flag, func(b *testing.B) {
			f := newFleet(b, savedField)
			p := f.serve(pgtest.FreeAddr(b), "--data", b.TempDir(), flag)
			f.fill(p, 1000)
			time.Sleep(3 * time.Second)
			before := f.cpuOf(p.Process.Pid)
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(f.cpuOf(p.Process.Pid)-before)/b.Elapsed().Seconds(), "server-%core")
		})
	}
}

// BenchmarkJournalAnswer gives the time that the journal adds to a plain command, on SQLite. Two servers take turns,
// and one has no journal. Each command is sent as an update arrives, so all wait equally long for their tick.
func BenchmarkJournalAnswer(b *testing.B) {
	f := newFleet(b, []string{"CROWD_SCENE=market"})
	scene, err := sceneNamed("market", "1")
	f.must(err)
	var players [2]*client.Client
	for i, flag := range []string{"--no-journal=false", "--no-journal"} {
		p := f.serve(pgtest.FreeAddr(b), "--data", b.TempDir(), flag)
		f.retry("the server", func() (err error) {
			players[i], err = client.Connect(b.Context(), scene.market(), p.url(), client.Options{Transport: client.WebSocket})
			return err
		})
		b.Cleanup(players[i].Close)
	}
	var took [2][]time.Duration
	for b.Loop() {
		for i, player := range players {
			for range 2 { // The first update may have been waiting.
				_, err := player.Next(b.Context())
				f.must(err)
			}
			began := time.Now()
			f.must(player.Command(b.Context(), Haggle{}))
			took[i] = append(took[i], time.Since(began))
		}
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	b.ReportMetric(0, "ns/op")
	for _, percent := range []int{50, 95} {
		at := len(took[0]) * percent / 100
		b.ReportMetric((took[0][at]-took[1][at]).Seconds()*1000, fmt.Sprintf("p%d-added-ms", percent))
	}
}

// BenchmarkRestartAfterKill gives the time from launching the server until a player of a saved field of 1,000 has a
// frame again. The kills fall all over the time between two checkpoints.
func BenchmarkRestartAfterKill(b *testing.B) {
	f, addr, data := newFleet(b, savedField), pgtest.FreeAddr(b), b.TempDir()
	scene, err := sceneNamed("field", "1000")
	f.must(err)
	options := client.Options{Transport: client.WebSocket, Patience: -1}
	awaitFrame := func(p *process) {
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		defer cancel()
		for {
			player, err := client.Connect(ctx, scene.game(), p.url(), options)
			if err == nil {
				options.Token = player.Token()
				b.Cleanup(player.Close)
				return
			}
			f.must(ctx.Err())
			time.Sleep(5 * time.Millisecond)
		}
	}
	p := f.serve(addr, "--data", data)
	f.fill(p, 999)
	awaitFrame(p)
	var took []time.Duration
	for b.Loop() {
		time.Sleep(12*time.Second + time.Duration(len(took))*3700*time.Millisecond%(10*time.Second))
		p.stop(syscall.SIGKILL)
		began := time.Now()
		p = f.serve(addr, "--data", data)
		awaitFrame(p)
		took = append(took, time.Since(began))
	}
	if recovered := strings.Count(f.log.String(), "recovered from its journal"); recovered != len(took) {
		b.Fatalf("%d of %d starts replayed a journal", recovered, len(took))
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds(), "p50-s")
	b.ReportMetric(took[len(took)-1].Seconds(), "most-s")
}
