package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/delve/bot"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

// This tests the engine, with Delve for its walls, angles, dice and timers. Both processors fuse x*y + z if Go lets them.
func TestRecordingsReplayOnOtherProcessors(t *testing.T) {
	recordings := recordPlay(t)
	hasV3 := cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2
	for _, target := range []struct {
		name, arch, emulator string
		native               bool
	}{
		{"arm64", "arm64", "qemu-aarch64", runtime.GOARCH == "arm64"},
		{"amd64 v3", "amd64", "qemu-x86_64", hasV3},
	} {
		t.Run(target.name, func(t *testing.T) {
			t.Parallel()
			program := filepath.Join(t.TempDir(), "replay.exe")
			system, line := runtime.GOOS, append([]string{program}, recordings...)
			if !target.native {
				if _, err := exec.LookPath(target.emulator); err != nil {
					pgtest.Missing(t, target.emulator)
				}
				system, line = "linux", append([]string{target.emulator, "-cpu", "max"}, line...)
			}
			build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", program, "./testdata/replay")
			build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+target.arch, "GOAMD64=v3", "CGO_ENABLED=0")
			if said, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, said)
			}
			said, err := exec.CommandContext(t.Context(), line[0], line[1:]...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, said)
			}
			wantEveryKindChecked(t, string(said))
		})
	}
}

func wantEveryKindChecked(t *testing.T, said string) {
	ticks := map[string]int{}
	for line := range strings.Lines(said) {
		var kind string
		var count int
		if _, err := fmt.Sscan(line, &kind, &count); err == nil {
			ticks[kind] += count
		} else if !strings.Contains(line, "another build") { // such as a map whose walls came out otherwise
			t.Error(line)
		}
	}
	t.Log(ticks)
	if min(ticks[rules.HubKind], ticks[rules.RunKind], ticks[rules.WildsKind]) < 300 {
		t.Errorf("too little was played: %v", ticks)
	}
}

// recordPlay has bots play on a server on the fake clock, until some have come back from the dungeon and the wilds.
func recordPlay(t *testing.T) (recordings []string) {
	maps, err := rules.LoadMaps(web)
	must(t, err)
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		server, err := orrery.NewServer(rules.Game(maps), orrery.Options{Data: t.TempDir(), Record: folder, Log: slog.New(slog.DiscardHandler)})
		must(t, err)
		listener := pipes(make(chan net.Conn))
		site := &http.Server{Handler: server}
		go func() { _ = site.Serve(listener) }()
		options := client.Options{Transport: client.WebSocket, HTTPClient: &http.Client{Transport: &http.Transport{DialContext: listener.dial}}}
		playing, stop := context.WithCancel(t.Context())
		var bots sync.WaitGroup
		places, left := map[*client.Client]string{}, map[string]bool{}
		for range 5 {
			c, err := client.Connect(playing, rules.Game(maps), "http://delve.test", options)
			must(t, err)
			places[c] = rules.HubKind
			bots.Go(func() {
				defer c.Close()
				err := bot.Player(maps)(playing, c)
				if err != nil && playing.Err() == nil {
					t.Errorf("a bot stopped playing: %v", err)
				}
			})
		}
		for began := time.Now(); (!left[rules.RunKind] || !left[rules.WildsKind]) && time.Since(began) < 20*time.Minute; time.Sleep(time.Second) {
			for c, was := range places {
				places[c] = c.View().World().Kind
				if places[c] != was {
					left[was] = true
				}
			}
		}
		stop()
		bots.Wait()
		must(t, server.Shutdown(t.Context()))
		must(t, site.Close())
	})
	recordings, err = filepath.Glob(filepath.Join(folder, "*.orrec"))
	must(t, err)
	return recordings
}

// pipes is a listener that does not hold up the fake clock.
type pipes chan net.Conn

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p <- far
	return near, nil
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p)
	return nil
}

func (pipes) Addr() net.Addr { return &net.UnixAddr{Name: "delve.test"} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
