package simulation_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/test/simulation/clockwork"
)

const (
	usualSeeds = 150
	repeatRate = 10          // one seed in so many is run twice
	mostSeeds  = 2000        // in search of a fault that the usual ones did not have
	hangTime   = time.Minute // of real time, which only ever turns a hang into a failure
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", usualSeeds, "how many seeds to run")
	trace     = flag.Bool("narrate", false, "print all that happens")
	script    = flag.String("script", "", "the script of that story, in place of a storm")
	folder    = flag.String("story", "", "tell one story, with its recordings in this folder; the test passes this to itself")
)

func TestWholeServersKeepTheirPromisesUnderFaults(t *testing.T) {
	if *folder != "" {
		tell(t, *firstSeed, *folder, scripts[*script])
	}
	program := build(t)
	t.Run("found", func(t *testing.T) { playScripts(t, program) })
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	seen := map[string]int{} // by how many seeds
	// Any change to the code deals the seeds anew, and some faults come once in a hundred, so it goes on until it has had them.
	goesOn := func(done uint64) bool {
		mu.Lock()
		defer mu.Unlock()
		return done < *seeds || *seeds >= usualSeeds && done < mostSeeds && len(unseen(seen)) > 0
	}
	for seed := *firstSeed; goesOn(seed - *firstSeed); seed++ {
		group.Go(func() error {
			o := play(t.Context(), program, seed)
			if o.Check == "" && seed%repeatRate == 0 {
				if again := play(t.Context(), program, seed); again.Hash != o.Hash {
					o.Check, o.Failure = "repeats", fmt.Sprintf("the trace's hash was %x, and then %x", o.Hash, again.Hash)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if *trace {
				fmt.Printf("%s\nhash %x\n", strings.Join(o.Trace, "\n"), o.Hash)
			}
			if o.Check != "" {
				t.Errorf("seed %d fails the check of %s: %s\nrepeat it with: go test ./test/simulation -run Whole -seed %[1]d -seeds 1 -narrate", seed, o.Check, o.Failure)
			}
			for what := range o.Counts {
				seen[what]++
			}
			return nil
		})
	}
	_ = group.Wait()
	if *seeds >= usualSeeds {
		wantEveryFault(t, seen)
	}
}

func unseen(seen map[string]int) []string {
	wanted := slices.Clone(signs)
	for _, f := range faults {
		wanted = append(wanted, f.name)
	}
	return slices.DeleteFunc(wanted, func(what string) bool { return seen[what] > 0 })
}

func wantEveryFault(t *testing.T, seen map[string]int) {
	for _, what := range unseen(seen) {
		t.Errorf("no seed had any %q", what)
	}
	if testing.Verbose() {
		for _, what := range slices.Sorted(maps.Keys(seen)) {
			t.Logf("%6d seeds had %s", seen[what], what)
		}
	}
}

func build(t *testing.T, patches ...clockwork.Patch) clockwork.Program {
	t.Helper()
	program, err := clockwork.Build(t.Context(), t.TempDir(), clockwork.Options{
		Yielding: []string{"../../internal", "../../client"}, Patches: patches,
	})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// play runs a seed in a process of its own.
func play(ctx context.Context, program clockwork.Program, seed uint64, args ...string) (o outcome) {
	recordings, err := os.MkdirTemp("", "simulation")
	if err != nil {
		return outcome{Check: "running", Failure: err.Error()}
	}
	defer os.RemoveAll(recordings)
	ctx, cancel := context.WithTimeout(ctx, hangTime)
	defer cancel()
	args = append(args, "-test.run=Whole", fmt.Sprint("-seed=", seed), fmt.Sprint("-narrate=", *trace), "-story", recordings)
	output, err := program.Command(ctx, args...).CombinedOutput()
	if err != nil || json.Unmarshal(output, &o) != nil {
		return outcome{Check: "running", Failure: fmt.Sprintf("%v\n%.4000s", err, output)}
	}
	return o
}
