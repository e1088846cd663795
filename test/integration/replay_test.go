package integration_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/tooling/cli"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

type (
	// Roam is a command that takes a player far away, and gives them a berry a second later.
	Roam struct{ X float64 }
	// Berry is an event, for timers and posts.
	Berry struct{ N int32 }
	// Bush grows in each sector.
	Bush struct{ Luck int64 }
	// Basket is a player's.
	Basket struct{ Berries int32 }
	// Harvest counts what the world has seen.
	Harvest struct{ Berries, Rewoken, Returns int32 }
)

// heath is a Large world that uses every part of an inbox. A berry is worth what the rule says.
func heath(worth func(n int32) int32) sim.Game {
	pick := func(w *sim.World, e sim.Entity, berry Berry) {
		sim.MutRes[Harvest](w).Berries += berry.N
		if e != 0 {
			sim.Col[Basket](w).Mut(e).Berries += worth(berry.N)
		}
	}
	return sim.Game{
		Name: "heath",
		Types: []sim.Type{
			motion.Types(), sim.Command[Roam]("roam"), sim.Event[Berry]("berry", sim.Durable),
			sim.Component[Bush]("bush"), sim.Component[Basket]("basket"), sim.Resource[Harvest]("harvest"),
		},
		Worlds: []sim.Kind{{
			Name: "heath", Persistent: true, Large: true, ViewRadius: 1, Linger: 2 * time.Second,
			Systems: []sim.System{motion.Steer, motion.Move},
			Handlers: []sim.Handler{
				sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Basket{}, sim.Position{}, motion.Speed{Max: 50}) }),
				sim.OnJoin(func(w *sim.World, e sim.Entity) {
					if sim.Col[Basket](w).Get(e).Berries > 0 {
						sim.MutRes[Harvest](w).Returns++
					}
				}),
				sim.OnSector(func(w *sim.World, s sim.Sector, first bool) {
					if first {
						w.Spawn(sim.Position(s.Min), Bush{w.Rand().Int64()})
					} else {
						sim.MutRes[Harvest](w).Rewoken++
					}
				}),
				sim.OnCommand(func(w *sim.World, e sim.Entity, roam Roam) error {
					sim.Col[sim.Position](w).Set(e, sim.Position{X: roam.X})
					sim.After(w, e, time.Second, Berry{1})
					return nil
				}),
				sim.OnTimer(pick), sim.OnPost(pick),
			},
		}},
	}
}

func faceValue(n int32) int32 { return n }

// recordings shuts the server down, and returns its files in the order that they were begun.
func (s *stage) recordings() []string {
	s.t.Helper()
	must(s.t, s.shutdown())
	paths, err := filepath.Glob(filepath.Join(s.options.Record, "*"))
	must(s.t, err)
	return paths
}

// recordHeath has a player wander until sectors sleep and wake, and come back once the world has closed.
func recordHeath(t *testing.T, s *stage, rules sim.Game) (first, restored string) {
	s.rules, s.options.Record, s.options.Data = rules, filepath.Join(t.TempDir(), "made"), t.TempDir()
	ann := s.join("ann", "0")
	must(t, ann.Input(motion.Steering{X: 1}))
	must(t, ann.Command(t.Context(), Roam{X: 9000}))
	must(t, s.server.Post(t.Context(), sim.WorldID{}, Berry{10}))
	time.Sleep(8 * time.Second)
	must(t, ann.Command(t.Context(), Roam{X: 0}))
	time.Sleep(2 * time.Second)
	ann.Close()
	time.Sleep(5 * time.Second)

	must(t, s.server.PostTo(t.Context(), ann.Player(), Berry{100}))
	ann, err := client.Connect(t.Context(), rules, s.url, client.Options{Token: ann.Token(), HTTPClient: s.http})
	must(t, err)
	defer ann.Close()
	time.Sleep(time.Second)
	paths := s.recordings()
	if len(paths) != 2 {
		t.Fatalf("want a file for each of two runs, got %q", paths)
	}
	return paths[0], paths[1]
}

// runReplayLine runs a command line in this process.
func runReplayLine(t *testing.T, rules sim.Game, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Run(t.Context(), cli.Program{Game: rules, Data: "unused", Stdout: &out, Stderr: &errs}, args)
	return status, out.String(), errs.String()
}

func wantReplayFails(t *testing.T, rules sim.Game, args []string, parts ...string) (stdout, stderr string) {
	t.Helper()
	status, stdout, stderr := runReplayLine(t, rules, append([]string{"replay"}, args...)...)
	wantText(t, stderr, parts...)
	if status == 0 {
		t.Errorf("replay %q succeeded", args)
	}
	return stdout, stderr
}

func TestNewAndRestoredRunsOfALargeWorldReplayExactly(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		first, restored := recordHeath(t, s, heath(faceValue))
		before := sim.Res[Harvest](orrerytest.Replay(t, s.rules, first))
		if before.Berries != 12 || before.Rewoken == 0 {
			t.Errorf("the first run ended with %+v", before)
		}
		after := sim.Res[Harvest](orrerytest.Replay(t, s.rules, restored))
		if after.Berries != 112 || after.Returns != 1 || after.Rewoken <= before.Rewoken {
			t.Errorf("the restored run ended with %+v", after)
		}
		status, stdout, stderr := runReplayLine(t, s.rules, "replay", restored)
		wantText(t, stdout, `"heath/0" matches its recording up to tick`, "x real time")
		wantEqual(t, "status and notes", fmt.Sprint(status, stderr), "0")
	})
}

func TestReplayUntilTheEndPrintsLinesOfTheExport(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		_, restored := recordHeath(t, s, heath(faceValue))
		_, exported, _ := runReplayLine(t, s.rules, "export", "--data", s.options.Data)
		status, state, _ := runReplayLine(t, s.rules, "replay", restored, "--until", "end")
		wantEqual(t, "status", status, 0)
		wantText(t, state, `"header"`, `"bush"`, `"basket":{"berries":102}`)
		// Sessions are parked after the last tick, and are no part of a world.
		exported = regexp.MustCompile(`"parked":"(\\.|[^"])*"`).ReplaceAllString(exported, `"parked":""`)
		// Nor is the note of absent ids, which only a run's last save has.
		exported = regexp.MustCompile(`,"timers":\[{[^{]*"event":{"_absent":{[^}]*}}}]`).ReplaceAllString(exported, "")
		wantText(t, exported, slices.Collect(strings.Lines(state))...)
	})
}

func TestReplayUntilATickStopsThereOrSaysThatItIsOutside(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		first, restored := recordHeath(t, s, heath(faceValue))
		_, state, _ := runReplayLine(t, s.rules, "replay", first, "--until", "100")
		wantText(t, state, `"tick":"100"`, `"basket":{"berries":1}`)
		for line := range strings.Lines(state) {
			wantEqual(t, "whether this is JSON: "+line, json.Valid([]byte(line)), true)
		}
		wantReplayFails(t, s.rules, []string{restored, "--until", "100"}, "tick 100 is not in it: it starts from tick")
		wantReplayFails(t, s.rules, []string{first, "--until", "9999"}, "tick 9999 is not in it: it runs from tick 0 to")
		wantReplayFails(t, s.rules, []string{first, "--until", "soon"}, `--until takes the number of a tick, or "end"`)
	})
}

func TestReplayOfAChangedRuleNamesTheFirstTickAndTheComponent(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		first, _ := recordHeath(t, s, heath(faceValue))
		doubled := heath(func(n int32) int32 { return 2 * n })
		_, stderr := wantReplayFails(t, doubled, []string{first}, first, "differs from the recording in: component basket\n")
		var at int
		_, err := fmt.Sscanf(strings.TrimPrefix(stderr, "heath: "+first), ": tick %d", &at)
		must(t, err)
		_, state, _ := runReplayLine(t, doubled, "replay", first, "--until", fmt.Sprint(at-1))
		wantText(t, state, `"basket":{"berries":0}`)
		state, _ = wantReplayFails(t, doubled, []string{first, "--until", fmt.Sprint(at)}, "differs")
		wantText(t, state, `"basket":{"berries":2}`)

		verdict := &replayVerdict{TB: t, said: make(chan string)}
		go func() {
			defer close(verdict.said)
			orrerytest.Replay(verdict, doubled, first)
		}()
		wantText(t, <-verdict.said, "component basket")
	})
}

// replayVerdict catches the failure of a test.
type replayVerdict struct {
	testing.TB
	said chan string
}

func (v *replayVerdict) Fatalf(format string, args ...any) {
	v.said <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestReplayCatchesARuleThatFollowsAMapsOrder(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		first, _ := recordHeath(t, s, heath(func(int32) (worth int32) {
			prices := map[int32]bool{}
			for n := range int32(100) {
				prices[n] = true
			}
			for n := range prices {
				worth = 31*worth + n
			}
			return worth
		}))
		wantReplayFails(t, s.rules, []string{first}, "differs from the recording in: component basket")
	})
}

func TestReplayShowsThePanicWhereTheWorldDidAndPassesOnceThatIsFixed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.rules, s.options.Record = heath(func(n int32) int32 { return n / (n - 1) }), t.TempDir()
		must(t, s.join("ann", "0").Command(t.Context(), Roam{}))
		time.Sleep(3 * time.Second)
		crashed := s.recordings()[0]
		status, summary, said := runReplayLine(t, s.rules, "replay", crashed)
		wantEqual(t, "the status", status, 0)
		wantText(t, summary, "matches its recording")
		wantText(t, said, "tick 32: OnTimer[integration_test.Berry]", `panic: "runtime error: integer divide`, "replay_test.go:")

		mended := heath(faceValue)
		w := orrerytest.Replay(t, mended, crashed)
		if sim.Res[Harvest](w).Berries != 1 {
			t.Error("the berry was lost")
		}
	})
}

func TestFolderThatCannotBeRecordedInStopsTheStart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	_, err := newServer(t, heath(faceValue), orrery.Options{Record: file})
	wantText(t, fmt.Sprint(err), "cannot record in "+file)
}

func TestRecordFlagOfAProcessGivesAFileThatPlays(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot interrupt a process")
	}
	folder := t.TempDir()
	t.Setenv("ORRERY_RECORD", folder)
	process, _, c := spawn(t)
	must(t, c.Command(t.Context(), Order{Verb: "add", N: 7}))
	must(t, process.Process.Signal(os.Interrupt))
	must(t, process.Wait())
	paths, err := filepath.Glob(filepath.Join(folder, "yard-0-*"))
	must(t, err)
	_, state, stderr := runReplayLine(t, newYard().game(), append([]string{"replay", "--until", "end"}, paths...)...)
	wantText(t, state, `"tally":7`)
	wantEqual(t, "lines beside the summary", strings.Count(stderr, "\n"), 1)
}
