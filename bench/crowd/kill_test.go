package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

var (
	kills = flag.Int("kills", 20, "how often the kill test kills its server")
	seed  = flag.Uint64("seed", 1, "chooses the kill test's moments and trades")
)

const (
	customers = 3 * markets
	maxAge    = 2 * 30 // ticks
)

// moment is when a server is killed: at a count of the updates that its customers have had, or else once a file is there.
type moment struct {
	updates int
	trading bool // without trades, nothing hurries a save
	file    string
	spins   int // then this many looks at the folder, to fall anywhere within a tick or a start
}

// ordeal is one data folder, and what its players know of it.
type ordeal struct {
	t         *testing.T
	data      string
	game      sim.Game
	random    *rand.Rand
	customers []*customer
	last      saved
	oldest    uint64 // the greatest age of a save, in ticks
}

func TestKilledMarketLosesAndDoublesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot tell a killed process from one that failed")
	}
	s, _ := sceneNamed("market", "1")
	o := &ordeal{t: t, data: filepath.Join(t.TempDir(), "data"), game: s.market(), random: rand.New(rand.NewPCG(*seed, 0))}
	for range customers {
		o.customers = append(o.customers, &customer{random: rand.New(rand.NewPCG(o.random.Uint64(), 0))})
	}
	for kill := range *kills {
		at := o.choose(kill)
		o.playUntil(at)
		if o.check(); t.Failed() {
			t.Fatalf("that was kill %d of -seed %d, at %+v", kill+1, *seed, at)
		}
	}
	total := 0
	for _, c := range o.customers {
		total += c.answered
	}
	t.Logf("%d kills, %d trades, %d tokens of which %d are held; the oldest save was %d ticks old",
		*kills, total, len(o.last.serials), o.last.held, o.oldest)
	if *kills >= 20 && (total == 0 || len(o.last.ticks) != markets) {
		t.Error("too little happened to prove anything")
	}
}

// choose aims the first kills at the making of the store and at the first saves, and then takes each sort in turn.
func (o *ordeal) choose(kill int) moment {
	spins := o.random.IntN(1 << o.random.IntN(15))
	switch {
	case kill == 0 || kill%10 == 9:
		return moment{file: "orrery.lock", spins: spins}
	case kill == 1:
		return moment{file: "orrery.db", spins: spins}
	case kill < 5 || kill%10 == 7:
		return moment{updates: 1 + o.random.IntN(2*customers), trading: true, spins: spins}
	case kill%10 == 6:
		return moment{updates: customers * (maxAge + 10 + o.random.IntN(30)), spins: spins}
	}
	return moment{updates: customers * (3 + o.random.IntN(25)), trading: true, spins: spins}
}

func (o *ordeal) playUntil(at moment) {
	ctx, cancel := context.WithTimeout(o.t.Context(), 2*time.Minute) // only ever turns a hang into a failure
	defer cancel()
	s := serve(ctx, o.t, o.data)
	var visits sync.WaitGroup
	if at.file != "" {
		for !o.has(at.file) && ctx.Err() == nil {
			runtime.Gosched()
		}
	} else {
		select {
		case url := <-s.url:
			select {
			case <-o.admit(ctx, &visits, url, at):
			case <-s.ended:
			}
		case <-s.ended:
		}
	}
	for range at.spins {
		o.has("orrery.db")
	}
	s.kill(o.t)
	visits.Wait()
	if ctx.Err() != nil {
		o.t.Errorf("the moment never came:\n%s", &s.log)
	}
}

// admit sends every customer in, and returns a channel that is closed at the moment.
func (o *ordeal) admit(ctx context.Context, visits *sync.WaitGroup, url string, at moment) <-chan struct{} {
	due := make(chan struct{})
	var updates atomic.Int64
	step := func() {
		if updates.Add(1) == int64(at.updates) {
			close(due)
		}
	}
	for _, c := range o.customers {
		visits.Go(func() {
			// A kill says nothing, so any word from the server is of another fault.
			if word, ok := errors.AsType[*client.Error](c.visit(ctx, o.game, url, at.trading, step)); ok {
				o.t.Errorf("a customer was stopped: %s %s", word.Code, word.Reason)
			}
		})
	}
	return due
}

func (o *ordeal) has(file string) bool {
	_, err := os.Stat(filepath.Join(o.data, file))
	return err == nil
}

func (o *ordeal) check() {
	now := export(o.t, o.data)
	o.checkTokens(now)
	for world, tick := range o.last.ticks {
		if later, ok := now.ticks[world]; !ok || later < tick {
			o.t.Errorf("%s was saved at tick %d, and has gone back to %d", world, tick, later)
		}
	}
	for _, c := range o.customers {
		got := now.trades[string(c.player)]
		if got < c.answered || got > c.answered+c.unsure {
			o.t.Errorf("%s had %d trades answered and %d not, and the save has %d", c.player, c.answered, c.unsure, got)
		}
		if c.lastSeen != nil {
			world, seen := c.lastSeen.World().String(), c.lastSeen.Tick()
			age := seen - min(seen, now.ticks[world])
			if o.oldest = max(o.oldest, age); age > maxAge {
				o.t.Errorf("%s was seen at tick %d, and its save is %d ticks older", world, seen, age)
			}
		}
		c.answered, c.unsure, c.lastSeen = got, 0, nil
	}
	o.last = now
}

func (o *ordeal) checkTokens(now saved) {
	for serial := range markets * tokensPerMarket {
		want := 0
		if _, made := now.ticks[fmt.Sprint("market/", serial/tokensPerMarket)]; made {
			want = 1
		}
		if got := now.serials[serial]; got != want {
			o.t.Fatalf("token %d is there %d times, want %d (-seed %d)", serial, got, want, *seed)
		}
	}
}
