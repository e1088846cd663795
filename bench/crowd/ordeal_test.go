package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	customers = 3 * markets
	maxAge    = 2 * 30 // how many ticks a kill may set a world back
)

// moment is when a server is stopped: at a count of the updates that its customers have had, or else once a file is there.
type moment struct {
	updates  int
	gathered bool // only updates count that come when all are back, and have their answers unless they are trading
	trading  bool // without trades, nothing hurries a save
	file     string
	spins    int // then this many looks at the folder, to fall anywhere within a tick or a start
}

// round is the life of one server.
type round struct {
	moment
	back, counted atomic.Int64
	due           chan struct{}
}

func (r *round) step() {
	if (!r.gathered || r.back.Load() == customers) && r.counted.Add(1) == int64(r.updates) {
		close(r.due)
	}
}

// ordeal is one data folder and one port, and the customers who stay while servers come and go.
type ordeal struct {
	t             *testing.T
	signal        os.Signal
	data, address string
	random        *rand.Rand
	customers     []*customer
	round         atomic.Pointer[round]
	visits        sync.WaitGroup
	stops         int
	recovered     int // the worlds whose journals had commands that their saves lacked
	last          saved
	oldest        uint64 // the greatest age of a save, in ticks
}

func newOrdeal(t *testing.T, signal os.Signal) *ordeal {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM, and cannot tell a killed process from one that failed")
	}
	t.Parallel()
	o := &ordeal{t: t, signal: signal, data: filepath.Join(t.TempDir(), "data"), address: quietAddress(t), random: rand.New(rand.NewPCG(*seed, 0))}
	for range customers {
		o.customers = append(o.customers, &customer{ordeal: o, random: rand.New(rand.NewPCG(o.random.Uint64(), 0))})
	}
	t.Cleanup(o.visits.Wait)
	return o
}

// endure runs a server until a moment, and checks what it leaves.
func (o *ordeal) endure(at moment) {
	o.playUntil(at)
	o.stops++
	o.check()
	if o.t.Failed() {
		o.t.Fatalf("that was stop %d of -seed %d, at %+v", o.stops, *seed, at)
	}
}

// settle has every trade answered, so that the last save must match exactly, and sums up.
func (o *ordeal) settle() (total tally) {
	o.endure(moment{gathered: true, updates: 1})
	for _, c := range o.customers {
		c.addTo(&total)
	}
	o.t.Logf("%d stops, %d recoveries of commands, %+v, %d tokens of which %d are held; the oldest save was %d ticks old",
		o.stops, o.recovered, total, len(o.last.serials), o.last.held, o.oldest)
	if *kills >= 20 && (total.answered == 0 || total.journeys == 0 || len(o.last.ticks) != markets) {
		o.t.Error("too little happened to prove anything")
	}
	return total
}

func (o *ordeal) playUntil(at moment) {
	ctx, cancel := context.WithTimeout(o.t.Context(), time.Minute) // only ever turns a hang into a failure
	defer cancel()
	r := &round{moment: at, due: make(chan struct{})}
	o.round.Store(r)
	s := serve(ctx, o.t, o.data, o.address)
	var admissions sync.WaitGroup
	if at.file != "" {
		for !o.has(at.file) && ctx.Err() == nil {
			runtime.Gosched()
		}
	} else {
		select {
		case <-s.serving:
		case <-s.ended:
		}
		for _, c := range o.customers {
			admissions.Go(c.admit)
		}
		select {
		case <-r.due:
		case <-s.ended:
		}
	}
	for range at.spins {
		o.has("orrery.db")
	}
	s.stop(o.t, o.signal)
	o.recovered += countRecoveries(s.log.String())
	admissions.Wait()
	for _, c := range o.customers {
		c.awaitDrop()
	}
	if ctx.Err() != nil {
		o.t.Errorf("the moment never came; %d were back:\n%s", r.back.Load(), &s.log)
	}
}

func (o *ordeal) has(file string) bool {
	_, err := os.Stat(filepath.Join(o.data, file))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		o.t.Fatal(err)
	}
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
		o.oldest = max(o.oldest, c.check(now))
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
