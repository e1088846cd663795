package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orrery/orrery/sim"
)

type Coin struct{ Worth int32 }

var purse = sim.Game{
	Name:   "purse",
	Types:  []sim.Type{sim.Component[Coin]("coin")},
	Worlds: []sim.Kind{{Name: "vault", Persistent: true}},
}

// exportOf is the least export that holds one coin, which is on line 3.
func exportOf(worth any) string {
	return fmt.Sprintf(`{"format":"orrery-export","version":1,"game":"purse"}
{"world":"vault/0","header":{}}
{"world":"vault/0","entity":2,"components":{"coin":{"worth":%v}}}
{"end":true}
`, worth)
}

type outcome struct {
	status         int
	stdout, stderr string
}

// runWith runs a command of the purse, whose default folder is data/purse. p gives any streams of the test's own.
func runWith(ctx context.Context, p Program, args ...string) outcome {
	var stdout, stderr strings.Builder
	p.Game, p.Data, p.Stderr = purse, filepath.Join("data", "purse"), &stderr
	if p.Stdout == nil {
		p.Stdout = &stdout
	}
	status := Run(ctx, p, args)
	return outcome{status, stdout.String(), stderr.String()}
}

func run(t *testing.T, stdin string, args ...string) outcome {
	return runWith(t.Context(), Program{Stdin: strings.NewReader(stdin)}, args...)
}

func (o outcome) want(t *testing.T, status int, said string) outcome {
	t.Helper()
	if o.status != status || !strings.Contains(o.stderr, said) {
		t.Fatalf("got status %d and %q, want %d and %q", o.status, o.stderr, status, said)
	}
	return o
}

// withCoin moves to a new working directory, whose default folder holds a coin worth 7.
func withCoin(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, exportOf(7), "import").want(t, 0, "worlds 1, characters 0, entities 1, posts 0")
}

func wantCoin(t *testing.T, data string, worth int) {
	t.Helper()
	if got := run(t, "", "export", "--data", data).want(t, 0, "").stdout; !strings.Contains(got, fmt.Sprintf(`{"worth":%d}`, worth)) {
		t.Errorf("%s has no coin worth %d:\n%s", data, worth, got)
	}
}

// wantFiles lists all that is under a folder.
func wantFiles(t *testing.T, dir, want string) {
	t.Helper()
	var names []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	if got := strings.Join(names[1:], " "); got != want {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
