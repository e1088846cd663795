package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// asMarket is the variable that makes the test binary run the market's command line.
const asMarket = "CROWD_AS_MARKET"

func TestMain(m *testing.M) {
	if os.Getenv(asMarket) != "" {
		main()
	}
	m.Run()
}

func marketCommand(ctx context.Context, t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(ctx, self, args...)
	command.Env = append(os.Environ(), asMarket+"=1", "CROWD_SCENE=market", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	return command
}

// server is the market as a process.
type server struct {
	command *exec.Cmd
	serving chan struct{}
	ended   chan struct{} // closed when its log is whole
	log     strings.Builder
}

func serve(ctx context.Context, t *testing.T, data, address string) *server {
	s := &server{
		command: marketCommand(ctx, t, "serve", "--addr", address, "--data", data),
		serving: make(chan struct{}), ended: make(chan struct{}),
	}
	stderr, err := s.command.StderrPipe()
	if err == nil {
		err = s.command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(s.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			fmt.Fprintln(&s.log, lines.Text())
			if strings.Contains(lines.Text(), "msg=serving game=crowd") {
				close(s.serving)
			}
		}
	}()
	return s
}

// quietAddress is free, and below the ports that the system hands out, so nothing takes it between two servers.
func quietAddress(t *testing.T) string {
	for range 100 {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 20000+rand.N(10000))); err == nil {
			_ = listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// stop sends a signal, and waits. The server must have been in good health until then.
func (s *server) stop(t *testing.T, signal os.Signal) {
	_ = s.command.Process.Signal(signal)
	<-s.ended
	_ = s.command.Wait()
	want := 0
	if signal == os.Kill {
		want = -1
	}
	if log := s.log.String(); s.command.ProcessState.ExitCode() != want || strings.Contains(log, "level=ERROR") {
		t.Errorf("the server failed (%v):\n%s", s.command.ProcessState, log)
	}
}

// saved is what an export says.
type saved struct {
	ticks   map[string]uint64 // by world
	trades  map[string]int    // by player
	serials map[int]int       // how often each is there
	held    int               // the tokens that players have
}

// export runs the real command. A folder with no store yet gives nothing.
func export(t *testing.T, data string) saved { return exportWith(t, "--data", data) }

func exportWith(t *testing.T, flag, store string) saved {
	s := saved{ticks: map[string]uint64{}, trades: map[string]int{}, serials: map[int]int{}}
	var stderr strings.Builder
	command := marketCommand(t.Context(), t, "export", flag, store)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil && !strings.Contains(stderr.String(), "there is no store") {
		t.Fatalf("export: %v\n%s", err, &stderr)
	}
	for text := range bytes.Lines(output) {
		var line struct {
			World, Player string
			Header        *struct {
				Tick uint64 `json:",string"`
			}
			Components struct {
				Token  *Token
				Trader *Trader
			}
		}
		if err := json.Unmarshal(text, &line); err != nil {
			t.Fatalf("export printed %q: %v", text, err)
		}
		switch token, trader := line.Components.Token, line.Components.Trader; {
		case line.Header != nil:
			s.ticks[line.World] = line.Header.Tick
		case trader != nil:
			s.trades[line.Player] = int(trader.Trades)
		case token != nil:
			s.serials[int(token.Serial)]++
			if line.Player != "" {
				s.held++
			}
		}
	}
	return s
}
