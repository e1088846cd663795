package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// wantTool runs the tool inside the test, and checks its status and that it said each thing on either stream.
func wantTool(t *testing.T, status int, args []string, says ...string) {
	t.Helper()
	var said strings.Builder
	if got := run(t.Context(), &terminal{&said, &said}, args); got != status {
		t.Errorf("%q exited with %d, want %d:\n%s", args, got, status, &said)
	}
	for _, want := range says {
		if !strings.Contains(said.String(), want) {
			t.Errorf("%q did not say %q:\n%s", args, want, &said)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryCommandHasAnExampleAndTheVersion(t *testing.T) {
	for _, command := range kong.Must(&commands{}).Model.Leaves(true) {
		wantTool(t, 0, []string{command.Name, "--help"}, "Example", "    orrery "+command.Name+" ", "Show the version.")
		wantTool(t, 0, []string{command.Name, "--version"}, "built with go1.")
	}
}

func TestMistakesInTheCommandLineExitWithTwo(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"":                             `expected one of "new", "dev"`,
		"nwe x":                        `did you mean "new"`,
		"new":                          `expected "<name>"`,
		"new 9lives":                   "use a letter",
		"new web":                      "one of its folders",
		"dev -- --acme-email=a@b.test": "plain HTTP",
		"dev --addr=":                  "--addr is empty",
		"dev -- --addr 127.0.0.1:0":    "before the --",
		"dev . -- --tls-cert=any.pem":  "plain HTTP",
	} {
		wantTool(t, 2, strings.Fields(args), want, "--help")
	}
}

func TestDevSaysWhyItCannotBegin(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	wantTool(t, 1, []string{"dev", "--addr", taken.Addr().String()}, "is in use", "--addr")

	t.Setenv("ORRERY_ADDR", "127.0.0.1:0")
	wantTool(t, 1, []string{"dev", "../../space"}, "no main package", "orrery new")
	wantTool(t, 1, []string{"dev", t.TempDir()}, "go.mod", "orrery new")
	wantTool(t, 1, []string{"dev", "nowhere"}, "nowhere", "orrery new")
	wantTool(t, 1, []string{"dev", "--watch", "nowhere"}, "--watch takes")
	t.Setenv("PATH", t.TempDir())
	wantTool(t, 1, []string{"dev"}, "install Go")
}

func TestNewThatFailsLeavesThingsAsTheyWere(t *testing.T) {
	engine, err := filepath.Abs("../..")
	check(t, err)
	t.Chdir(t.TempDir())
	t.Setenv("GOPROXY", "off")
	t.Setenv("GONOPROXY", "none")
	check(t, os.Mkdir("taken", 0o777))
	check(t, os.WriteFile("taken/main.go", []byte("mine"), 0o666))

	wantTool(t, 1, []string{"new", "taken", "--engine", engine}, "already has files")
	wantTool(t, 1, []string{"new", "tag", "--engine", "taken"}, "not a checkout of the engine")
	wantTool(t, 1, []string{"new", "deep/down/tag"}, "could not be fetched", "--engine PATH")
	wantTool(t, 1, []string{"new", "tag", "--engine", engine, "--module", "no good"}, "malformed module path")

	left, _ := filepath.Glob("*")
	mine, err := os.ReadFile("taken/main.go")
	check(t, err)
	if len(left) != 1 || string(mine) != "mine" {
		t.Errorf("the folder has %q, and taken/main.go %q", left, mine)
	}
}
