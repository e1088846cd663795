package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
)

// build is the types and kinds of one build of a game.
type build sim.Game

func buildOf(types ...sim.Type) build {
	return build{Name: "purse", Types: types, Worlds: []sim.Kind{{Name: "vault", Persistent: true}}}
}

func (b build) run(t *testing.T, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	p := Program{Game: sim.Game(b), Data: "data", Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr}
	status := Run(t.Context(), p, args)
	return outcome{status, stdout.String(), stderr.String()}
}

func exportWith(lines string) string {
	return `{"format":"orrery-export","version":2,"game":"purse"}` + lines + `{"end":true}`
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

type (
	Bag  struct{ Worths sim.List[int32] }
	Gift struct{ Worth int32 }
	Rank uint8
)

var (
	bagTypes = sim.Types(sim.Component[Bag]("bag"), sim.Component[Coin]("coin"))
	unpack   = sim.MigrateCharacter("unpack", func(c *sim.SavedCharacter, player sim.Entity) {
		bag, _ := sim.TakeSaved[Bag](c, player)
		for _, worth := range bag.Worths.All() {
			c.SpawnIn(player, Coin{worth})
		}
		c.SpawnIn(player, Coin{100})
	})
	twoBags = exportWith(`
{"world":"vault/0","header":{"instance":"1","nextEntity":"10"}}
{"world":"","player":"ann","character":{"instance":"1"}}
{"world":"","player":"ann","entity":2,"components":{"bag":{"worths":[5,6]}}}
{"world":"","player":"bob","character":{"instance":"1"}}
{"world":"","player":"bob","entity":3,"components":{"bag":{"worths":[7]}}}
`)
)

func TestCharacterMigrationRunsOnceThroughAnyExportsAndImports(t *testing.T) {
	t.Chdir(t.TempDir())
	earlier, later := buildOf(bagTypes), buildOf(bagTypes, unpack)
	earlier.run(t, twoBags, "import").want(t, 0, "")
	exported := later.run(t, "", "export").want(t, 0, "").stdout
	wantIn(t, exported, `"player":"ann","entity":2,"components":{}`,
		`"player":"bob","entity":13,"components":{"coin":{"worth":7},"parent":{"entity":3}}`)

	for _, file := range []string{exported, twoBags, strings.Replace(twoBags, `"version":2`, `"version":1`, 1)} {
		later.run(t, file, "import", "--overwrite").want(t, 0, "")
		again := later.run(t, "", "export").want(t, 0, "").stdout
		_, characters, _ := strings.Cut(exported, `"player"`)
		wantIn(t, again, characters)
	}
}

func TestCheckAndImportNameTheCharactersThatAMigrationFailsOn(t *testing.T) {
	t.Chdir(t.TempDir())
	buildOf(bagTypes).run(t, twoBags, "import").want(t, 0, "")
	buildOf(bagTypes, unpack).run(t, "", "--check").want(t, 0, "")
	for want, convert := range map[string]func(*sim.SavedCharacter, sim.Entity){
		"cannot be destroyed":       (*sim.SavedCharacter).Destroy,
		"not a declared component":  func(c *sim.SavedCharacter, e sim.Entity) { c.Add(e, Gift{}) },
		"not part of the character": func(c *sim.SavedCharacter, _ sim.Entity) { c.SpawnIn(0) },
		"inside itself":             func(c *sim.SavedCharacter, e sim.Entity) { c.SetParent(e, c.SpawnIn(e)) },
		"more than 64 deep": func(c *sim.SavedCharacter, e sim.Entity) {
			for range 64 {
				e = c.SpawnIn(e)
			}
		},
	} {
		broken := buildOf(bagTypes, sim.MigrateCharacter("broken", convert))
		said := broken.run(t, "", "--check").want(t, exitFailed, want).stderr
		wantIn(t, said, `the character of "ann": the character migration "broken"`, `"bob"`)
		broken.run(t, twoBags, "import", "--overwrite").want(t, exitFailed, want)
	}
}

func TestDowngradeSaysWhatItDropsAndKeepsTheRest(t *testing.T) {
	type Stats struct {
		HP    int8
		Rank  Rank
		Slots [2]int8
		Pet   string
	}
	type Vitals struct {
		Life  int64 `orrery:"was=HP"`
		Rank  Rank
		Slots sim.List[float64]
		Pet   sim.Optional[string]
		Mana  int
	}
	type Curse struct{}
	common := sim.Types(bagTypes, sim.Event[Gift]("gift", sim.Durable))
	earlier := buildOf(common, sim.Component[Stats]("stats"), sim.Enum[Rank]("page", "knight"))
	later := buildOf(common, sim.Component[Vitals]("vitals"), sim.Renamed("stats", "vitals"),
		sim.Enum[Rank]("king", "knight", "page"), sim.Component[Curse]("cursed"), sim.Event[Curse]("curse"), unpack)
	later.Worlds = append(later.Worlds, sim.Kind{Name: "crypt", Persistent: true})
	saves := exportWith(`
{"key":"c2VjcmV0"}
{"world":"vault/0","header":{"instance":"1"}}
{"world":"vault/0","entity":2,"components":{"coin":{"worth":7},"cursed":{}}}
{"world":"vault/0","entity":200,"components":{"cursed":{}},"timers":[{"id":1,"due":9,"event":{"curse":{}}}]}
{"world":"crypt/0","header":{"instance":"2"}}
{"world":"crypt/0","entity":2,"components":{"cursed":{}}}
{"world":"crypt/0","player":"ann","character":{"instance":"2"}}
{"world":"crypt/0","player":"ann","entity":3,"components":{"vitals":{"life":90,"rank":"knight","slots":[4],"pet":"rex"}}}
{"world":"","player":"bob","character":{"instance":"1"}}
{"world":"","player":"bob","entity":3,"components":{"cursed":{},"vitals":{"life":-300,"rank":"king","slots":[1.75,2,3]}}}
{"account":"account:42","player":"ann"}
{"banned":"eve","reason":"spam","since":1,"until":0}
{"post":"a","to":{"player":"ann"},"event":{"curse":{}}}
{"post":"b","to":{"player":"ann"},"event":{"gift":{"worth":1}}}
{"post":"c","to":{"world":"crypt/0"},"event":{"gift":{"worth":2}}}
`)
	const report = `Going back to this build changes the saves as follows:
  players leave the worlds of the kind "crypt", without OnLeave: 1 character
  posts to the worlds of the kind "crypt" are returned or parked: 1 post
  the character migration "unpack" is not undone, and runs again under a build that declares it: 2 characters
  the component "cursed" is dropped: 1 world, 1 character
  the component "vitals" is named "stats" again: 2 characters
  the event "curse" is dropped: 1 world, 1 post
  the field vitals.life has a number that this build cannot hold, and gets the nearest one: 1 character
  the field vitals.mana is dropped: 2 characters
  the field vitals.pet has a value that this build cannot hold, and gets its default: 1 character
  the field vitals.rank has a value that this build cannot hold, and gets its default: 1 character
  the field vitals.slots has a number that this build cannot hold, and gets the nearest one: 1 character
  the field vitals.slots has more items than this build can hold, and loses the last ones: 1 character
  the worlds of the kind "crypt" are deleted, with everything in them: 1 world
`
	story := func(t *testing.T, where string) {
		later.run(t, saves, "import", where).want(t, 0, "")
		before := later.run(t, "", "export", where).want(t, 0, "").stdout
		earlier.run(t, "", "--check", where).want(t, exitFailed, "the command downgrade")
		wantIn(t, later.run(t, "", "downgrade", where).want(t, 0, "").stdout, "no type, field or kind")
		wantIn(t, earlier.run(t, "", "downgrade", where).want(t, 0, "add --apply").stdout, report)
		wantIn(t, later.run(t, "", "export", where).stdout, before)

		wantIn(t, earlier.run(t, "", "downgrade", "--apply", where).want(t, 0, "downgraded").stdout, report)
		earlier.run(t, "", "--check", where).want(t, 0, "")
		after := earlier.run(t, "", "export", where).want(t, 0, "").stdout
		wantIn(t, after, `"key":"c2VjcmV0"`, `"account":"account:42"`, `"banned":"eve"`, `"post":"b"`,
			`"entity":2,"components":{"coin":{"worth":7}}}`, `"entity":200,"components":{}}`,
			`{"world":"","player":"ann","entity":3,"components":{"stats":{"hp":90,"rank":"knight","slots":[4,0],"pet":"rex"}}}`,
			`{"stats":{"hp":-128,"rank":"page","slots":[2,2],"pet":""}}`,
			`"player":"_parked"},"event":{"gift":{"worth":2}}`)
		earlier.run(t, after, "import", "--data", "again").want(t, 0, "worlds 1, characters 2")
		later.run(t, "", "--check", where).want(t, 0, "")
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Chdir(t.TempDir())
		earlier.run(t, "", "downgrade", "--apply").want(t, exitFailed, "there is no store")
		story(t, "--data=data")
		if copies, _ := filepath.Glob("data/before-upgrade/*.db"); len(copies) != 1 {
			t.Errorf("the copies are %q", copies)
		}
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Chdir(t.TempDir())
		story(t, "--postgres="+pgtest.Start(t).Database())
	})
}
