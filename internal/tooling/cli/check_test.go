package cli

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/internal/storage/store/sqlite"
	"github.com/orrery/orrery/sim"
)

func TestCheckRefusesAFolderThatIsNotTheDataFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "", "--check").want(t, exitFailed, "there are no saves in")
	run(t, "", "--check", "--data", "misspelt").want(t, exitFailed, "there are no saves in misspelt")
	run(t, "", "--check", "--dev-url", "http://127.0.0.1:7777").want(t, 0, "") // as under orrery dev
	if said := run(t, "", "--check", "--data", ".").want(t, 0, "").stdout; !strings.Contains(said, "Nothing is saved") {
		t.Errorf("of an empty folder it said %q", said)
	}
	wantFiles(t, ".", "")

	withCoin(t)
	run(t, "", "--check", "--data", "data").want(t, exitFailed, "there are no saves in data")
}

func TestCheckRunsTheMigrations(t *testing.T) {
	withCoin(t)
	type ducat struct{ Share int }
	check := func(divisor int) outcome {
		var said strings.Builder
		p := Program{Game: purse, Data: "data/purse", Stdout: &said, Stderr: &said}
		p.Game.Types = []sim.Type{
			sim.Component[ducat]("ducat"),
			sim.Migrate("coin", func(old Coin) []any { return []any{ducat{int(old.Worth) / divisor}} }),
		}
		status := Run(t.Context(), p, []string{"serve", "--check"})
		return outcome{status: status, stderr: said.String()}
	}
	check(1).want(t, 0, "fits them")
	check(0).want(t, exitFailed, `world "vault/0": entity 2: the migration of "coin"`).want(t, exitFailed, "divide by zero")
	wantCoin(t, "data/purse", 7)
}

func TestCheckNamesEachFaultWhileAServerHasTheFolder(t *testing.T) {
	withCoin(t)
	server, err := sqlite.Open("data/purse")
	must(t, err)
	defer server.Close()
	run(t, "", "serve", "--check").want(t, 0, "")

	var said strings.Builder
	p := Program{Game: purse, Data: "data/purse", Stdout: &said, Stderr: &said}
	p.Game.Types = []sim.Type{sim.Component[Coin]("ducat")}
	p.Web = fstest.MapFS{"index.html": {}, "main.ts": {Data: []byte("let = ;")}}
	status := Run(t.Context(), p, []string{"serve", "--check"})
	outcome{status: status, stderr: said.String()}.want(t, exitFailed, "main.ts:1:").want(t, exitFailed, `sim.Retired("coin")`)
	wantCoin(t, "data/purse", 7)
}
