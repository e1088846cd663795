package cli

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/internal/store/sqlite"
	"github.com/orrery/orrery/sim"
)

func TestCheckMakesNoDataFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "", "--check").want(t, 0, "")
	wantFiles(t, ".", "")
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
