package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const (
	ramp        = 2 * time.Second
	connectTime = 5 * time.Second
	inputPeriod = time.Second / 10
)

type report struct {
	Players          int     `json:"players"`
	UpdatesPerSecond float64 `json:"updatesPerSecond"`
	GapP99Ms         float64 `json:"gapP99Ms"`
	GapMaxMs         float64 `json:"gapMaxMs"`
	Visible          float64 `json:"visible"`
	Errors           int     `json:"errors"`
}

func load(args []string) error {
	flags := flag.NewFlagSet("load", flag.ExitOnError)
	url := flags.String("url", "http://127.0.0.1:7777", "server to play on")
	players := flags.Int("players", 40, "number of bots")
	duration := flags.Duration("for", 20*time.Second, "time to play once the bots are connected")
	flags.Bool("json", true, "the report is always JSON")
	_ = flags.Parse(args) // it exits on an error
	if *players < 1 || *duration <= 0 {
		return errors.New("--players and --for must be positive")
	}

	bots := connect(*url, *players)
	start := time.Now()
	for _, b := range bots {
		b.record(*duration)
	}
	time.Sleep(*duration)
	return json.NewEncoder(os.Stdout).Encode(summarise(bots, time.Since(start)))
}

// connect starts n bots, spread evenly over the ramp, and returns when the time to connect is over.
func connect(url string, n int) []*bot {
	ctx, cancel := context.WithTimeout(context.Background(), connectTime)
	defer cancel()
	var joining sync.WaitGroup
	var complain sync.Once
	bots := make([]*bot, n)
	for i := range bots {
		b := &bot{}
		bots[i] = b
		joining.Add(1)
		time.AfterFunc(ramp*time.Duration(i)/time.Duration(n), func() {
			defer joining.Done()
			conn, _, err := websocket.Dial(ctx, url, nil)
			if err != nil {
				complain.Do(func() { fmt.Fprintln(os.Stderr, "floor:", err) })
				return
			}
			b.connected, b.lastUpdate = true, time.Now()
			go b.receive(conn)
			go steer(conn)
		})
	}
	<-ctx.Done()
	joining.Wait()
	return bots
}

type bot struct {
	mu         sync.Mutex
	connected  bool
	recording  bool
	lastUpdate time.Time
	gaps       []time.Duration
	malformed  int
}

func (b *bot) record(duration time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recording = true
	b.gaps = make([]time.Duration, 0, int(duration.Seconds()+1)*tickRate)
}

func (b *bot) receive(conn *websocket.Conn) {
	defer func() { _ = conn.CloseNow() }()
	for {
		size, err := discard(conn)
		now := time.Now()
		b.mu.Lock()
		switch {
		case err != nil:
			b.connected = false
		case size != updateSize:
			b.malformed++
		case b.recording:
			b.gaps = append(b.gaps, now.Sub(b.lastUpdate))
		}
		b.lastUpdate = now
		b.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// steer sends a heading, as a uint16 fraction of a turn, ten times a second from a random phase.
func steer(conn *websocket.Conn) {
	time.Sleep(rand.N(inputPeriod))
	heading := binary.LittleEndian.AppendUint16(nil, uint16(rand.Uint32()))
	for range time.Tick(inputPeriod) {
		if rand.N(10) == 0 {
			binary.LittleEndian.PutUint16(heading, uint16(rand.Uint32()))
		}
		if conn.Write(context.Background(), websocket.MessageBinary, heading) != nil {
			return
		}
	}
}

func summarise(bots []*bot, played time.Duration) report {
	var r report
	var recorded [][]time.Duration
	var longest time.Duration
	end := time.Now()
	for _, b := range bots {
		b.mu.Lock()
		b.recording = false
		recorded = append(recorded, b.gaps)
		r.Errors += b.malformed
		if b.connected {
			r.Players++
			longest = max(longest, end.Sub(b.lastUpdate))
		} else {
			r.Errors++
		}
		b.mu.Unlock()
	}
	gaps := slices.Concat(recorded...)
	if len(gaps) > 0 {
		slices.Sort(gaps)
		r.GapP99Ms = round(gaps[len(gaps)*99/100].Seconds() * 1000)
		longest = max(longest, gaps[len(gaps)-1])
	}
	r.GapMaxMs = round(longest.Seconds() * 1000)
	r.UpdatesPerSecond = round(float64(len(gaps)) / float64(len(bots)) / played.Seconds())
	return r
}

func round(x float64) float64 { return math.Round(x*100) / 100 }
