// Package undotest checks that a failed call of game code leaves no trace.
//
// Two worlds play the same random game. In one, half of the calls fail at a random point. Its twin never makes those
// calls, and so never undoes anything: it is not sent the commands, joins and requests that fail, and its other
// handlers return at once. After each tick the two must be the same, apart from the random state, command numbers and
// the quarantine.
//
// The same game also checks checkpoints, in checkpoint_test.go and move_test.go.
//
// For a longer search, pass -seeds 5000. To repeat one seed, pass -seed N -seeds 1.
package undotest

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	usualSeeds  = 18 // One for each kind of world and favourite group of calls.
	ticksPerRun = 50
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", usualSeeds, "how many seeds to run")
)

func TestFailedCallsLeaveNoTrace(t *testing.T) {
	covered := coverage{}
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		playTwins(t, seed, covered)
	}
	if *seeds >= usualSeeds && !t.Failed() {
		covered.check(t)
	}
}

func playTwins(t *testing.T, seed uint64, covered coverage) {
	finished := false // It stays so if the engine panics.
	defer func() {
		if t.Failed() || !finished {
			t.Logf("to repeat this, pass -seed %d -seeds 1", seed)
		}
	}()
	arrivals := map[string]arrival{}
	failing, twin := newRun(t, seed, arrivals, covered), newRun(t, seed, arrivals, coverage{})
	twin.isTwin = true
	s := &server{Rand: newRand(mix(seed), 0), twin: twin, arrivals: arrivals, date: 1_900_000_000_000}
	closed := true
	for left := ticksPerRun; left > 0; left-- {
		if closed {
			failing.open()
			twin.open()
			s.open()
		}
		in := s.inbox()
		in.Stop = left == 1 || s.oneIn(100)
		out, want := twin.step(in.forTwin())
		_, got := failing.step(in)
		compare(t, out.Tick, got, want)
		s.hear(out)
		closed = out.Closed
	}
	finished = true
}

func compare(t *testing.T, tick uint64, got, want []fact) {
	for i := range min(len(got), len(want)) { // If one has more, an earlier fact says why.
		if !reflect.DeepEqual(got[i], want[i]) {
			diff := cmp.Diff(want[i].value, got[i].value, cmp.Exporter(func(reflect.Type) bool { return true }))
			t.Fatalf("after tick %d the runs differ in %s (-twin +failing):\n%s", tick, want[i].name, diff)
		}
	}
}

// coverage counts how often each call of the API, and each handler, has had each outcome.
type coverage map[[2]string]int

func (r *run) count(what, outcome string) { r.coverage[[2]string{what, outcome}]++ }

func (c coverage) check(t *testing.T) {
	need := func(what string, outcomes ...ending) {
		for _, outcome := range outcomes {
			if c[[2]string{what, string(outcome)}] == 0 {
				t.Errorf("no seed had %s with the outcome %q", what, outcome)
			}
		}
	}
	for _, call := range slices.Concat(groups...) {
		need(call.name, "kept", "undone")
	}
	for _, mistake := range mistakes {
		need(mistake.name, "undone")
	}
	refusable := []string{"OnCommand", "a durable OnCommand", "OnRequest", "OnAdmit"}
	grouped := []string{"OnAdmit", "OnCreate", "OnJoin", "OnSpectate", "a durable OnPost", "OnSector"}
	others := []string{
		"OnLeave", "OnTravelFailed", "OnEvent", "a durable OnEvent", "OnContact", "OnTimer", "OnPost", "OnReturn", "OnReply",
	}
	for _, handler := range slices.Concat(refusable, grouped, others) {
		need(handler, succeeds, panics, makesMistake, hitsLimit)
	}
	for _, handler := range refusable {
		need(handler, returnsError, keepsChanges)
	}
	for _, handler := range grouped {
		need(handler, "a later failure")
	}
	need("a system", succeeds, panics)
	need("a system's join", succeeds, panics)
}

// TestScriptsUseTheWholeAPI fails when sim or motion gains a function that no script calls. It goes by names alone.
func TestScriptsUseTheWholeAPI(t *testing.T) {
	used := map[string]bool{}
	for _, file := range parseFiles(t, "calls_test.go", "game_test.go", "script_test.go") {
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				used[selector.Sel.Name] = true
			}
			return true
		})
	}
	checked := 0
	for _, file := range parseFiles(t, "../../../../sim/*.go", "../../../../motion/*.go") {
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || !reachesWorld(function) {
				continue
			}
			checked++
			if !used[function.Name.Name] {
				t.Errorf("no script calls %s of package %s; add it to calls_test.go", function.Name, file.Name)
			}
		}
	}
	if checked < 80 {
		t.Errorf("only %d functions were found", checked)
	}
}

// reachesWorld reports whether a function is exported, and takes a world or something that holds one.
func reachesWorld(function *ast.FuncDecl) bool {
	signature := types.ExprString(function.Type)
	if function.Recv != nil {
		signature += fmt.Sprintf("(%s)", types.ExprString(function.Recv.List[0].Type))
	}
	holders := []string{"*World", "*sim.World", "Column[", "(Past)"}
	return function.Name.IsExported() && slices.ContainsFunc(holders, func(h string) bool { return strings.Contains(signature, h) })
}

func parseFiles(t *testing.T, patterns ...string) (files []*ast.File) {
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			if path != pattern && strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
	}
	return files
}
