package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
	"github.com/orrery/orrery/sim"
)

// annWith is an export of one character, which has the given components.
func annWith(components string) string {
	return exportWith(`
{"world":"","player":"ann","character":{"instance":"1"}}
{"world":"","player":"ann","entity":2,"components":{` + components + `}}
`)
}

// start opens and closes the saves as a server of this build would.
func (b build) start(t *testing.T) {
	t.Helper()
	compiled, err := game.Compile(sim.Game(b))
	if err == nil {
		err = withStore("data", func(saves *sqlite.Store) error {
			_, err := repository.Open(t.Context(), compiled, saves)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRetiredCharacterMigrationIsRememberedThroughExportsAndImports(t *testing.T) {
	t.Chdir(t.TempDir())
	declares, retires := buildOf(bagTypes, unpack), buildOf(bagTypes, sim.Retired("unpack"))
	declares.run(t, twoBags, "import").want(t, 0, "")
	for _, importer := range []build{retires, declares} {
		exported := retires.run(t, "", "export").want(t, 0, "").stdout
		importer.run(t, exported, "import", "--overwrite").want(t, 0, "")
		after := declares.run(t, "", "export").want(t, 0, "").stdout
		if gifts := strings.Count(after, `"worth":100`); gifts != 2 {
			t.Fatalf("two characters have had %d gifts", gifts)
		}
	}
}

func TestDowngradeReportsAMigrationThatWillRunAgain(t *testing.T) {
	type Narrow struct{ Gold int16 }
	type Old struct{ Gold int32 }
	type Wide struct{ Gold int64 }
	type Wider struct{ Gold, Gems int64 }
	const warning = `the migration of "purse" is not undone, ` +
		`and runs again under a build that declares it: 1 character`
	hundredfold := func(result func(gold int32) any) sim.Type {
		return sim.Migrate("purse", func(old Old) []any { return []any{result(old.Gold * 100)} })
	}
	toWide := hundredfold(func(gold int32) any { return Wide{int64(gold)} })
	toNarrow := hundredfold(func(gold int32) any { return Narrow{int16(gold)} })
	toWider := hundredfold(func(gold int32) any { return Wider{Gold: int64(gold)} })
	first := buildOf(sim.Component[Old]("purse"))
	wide := buildOf(sim.Component[Wide]("purse"), toWide)
	for name, c := range map[string]struct {
		earlier, later build
		warns          bool
	}{
		"widened":       {first, wide, true},
		"fits as it is": {first, buildOf(sim.Component[Narrow]("purse"), toNarrow), true},
		"renamed":       {first, buildOf(sim.Component[Wide]("wallet"), sim.Renamed("purse", "wallet"), toWide), true},
		"both have it":  {wide, buildOf(sim.Component[Wider]("purse"), toWider), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			first.run(t, annWith(`"purse":{"gold":3}`), "import").want(t, 0, "")
			c.later.start(t)
			wantIn(t, first.run(t, "", "downgrade").want(t, 0, "").stdout, "no type, field or kind")

			migrated := c.later.run(t, "", "export").want(t, 0, "").stdout
			c.later.run(t, migrated, "import", "--overwrite").want(t, 0, "")
			report := c.earlier.run(t, "", "downgrade", "--apply").want(t, 0, "").stdout
			if strings.Contains(report, warning) != c.warns {
				t.Errorf("the report is:\n%s", report)
			}
			wantIn(t, c.earlier.run(t, "", "export").want(t, 0, "").stdout, `"purse":{"gold":300}`)
		})
	}
}

func TestDowngradeUndoesAChainOfFieldRenamings(t *testing.T) {
	type First struct{ A, B int }
	type Second struct {
		B int `orrery:"was=A"`
		C int `orrery:"was=B"`
	}
	type Third struct {
		B int `orrery:"was=A"`
		D int `orrery:"was=C,was=B"`
	}
	t.Chdir(t.TempDir())
	first, second := buildOf(sim.Component[First]("pair")), buildOf(sim.Component[Second]("pair"))
	second.run(t, annWith(`"pair":{"b":1,"c":2}`), "import").want(t, 0, "")
	wantIn(t, first.run(t, "", "downgrade", "--apply").want(t, 0, "").stdout, "loses nothing")
	wantIn(t, first.run(t, "", "export").stdout, `"pair":{"a":1,"b":2}`)

	third := buildOf(sim.Component[Third]("pair"))
	third.run(t, annWith(`"pair":{"b":1,"d":2}`), "import", "--overwrite").want(t, 0, "")
	second.run(t, "", "downgrade", "--apply").want(t, 0, "")
	wantIn(t, second.run(t, "", "export").stdout, `"pair":{"b":1,"c":2}`)
}

// interrupter is a standard error that interrupts a downgrade once it has made its copy.
type interrupter context.CancelFunc

func (interrupt interrupter) Write(text []byte) (int, error) {
	if strings.HasPrefix(string(text), "Copied") {
		interrupt()
	}
	return len(text), nil
}

func TestOnlyADowngradeThatSucceedsLeavesACopy(t *testing.T) {
	t.Chdir(t.TempDir())
	copies := func() []string {
		paths, _ := filepath.Glob("data/before-upgrade/*.db")
		return paths
	}
	earlier := buildOf(bagTypes, unpack)
	later := buildOf(bagTypes, unpack, sim.MigrateCharacter("idle", func(*sim.SavedCharacter, sim.Entity) {}))
	later.run(t, twoBags, "import").want(t, 0, "")
	later.start(t)
	before := copies()
	for range 3 {
		ctx, interrupt := context.WithCancel(t.Context())
		p := Program{Game: sim.Game(earlier), Data: "data", Stdout: &strings.Builder{}, Stderr: interrupter(interrupt)}
		if Run(ctx, p, []string{"downgrade", "--apply"}) == 0 {
			t.Fatal("the downgrade was not interrupted")
		}
		interrupt()
	}
	if after := copies(); len(before) != 1 || !slices.Equal(after, before) {
		t.Errorf("failed downgrades turned the copies %q into %q", before, after)
	}

	earlier.run(t, "", "downgrade", "--apply").want(t, 0, "downgraded")
	earlier.start(t)
	if after := copies(); len(after) != 2 {
		t.Errorf("after going back, the copies are %q", after)
	}
	later.start(t)
	if after := copies(); len(after) != 3 || after[0] != before[0] {
		t.Errorf("after upgrading again, the copies are %q", after)
	}
}
