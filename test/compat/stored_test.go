package compat_test

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

func TestSaveOpens(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		wantHarbour(t, set, orrery.Options{Data: folderWith(t, read(t, set, "save.db"))}, true)
	})
}

// The backup is of a running server, so it has no parked session.
func TestBackupOpens(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		wantHarbour(t, set, orrery.Options{Data: folderWith(t, read(t, set, "backup.db"))}, false)
	})
}

func TestExportOpens(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		data := t.TempDir()
		run(t, program(t, "harbour"), "import", filepath.Join(set, "export.jsonl"), "--data", data)
		wantHarbour(t, set, orrery.Options{Data: data}, true)
	})
}

func TestPostgreSQLDatabaseOpens(t *testing.T) {
	postgres := pgtest.Start(t)
	eachSet(t, func(t *testing.T, set string) {
		database := postgres.Database()
		conn, err := pgx.Connect(t.Context(), database)
		must(t, err)
		_, err = conn.Exec(t.Context(), read(t, set, "postgres.sql"))
		must(t, errors.Join(err, conn.Close(t.Context())))
		wantHarbour(t, set, orrery.Options{Postgres: database}, true)
	})
}

func TestNewerFormatsAreRefusedAsSuch(t *testing.T) {
	set, file := filepath.Join(fixtures, "v1"), filepath.Join(t.TempDir(), "newer")
	refused := func(args ...string) {
		t.Helper()
		_, said, err := try(t, program(t, "harbour"), args...)
		wantText(t, said, "format 99", "use a newer build")
		if err == nil {
			t.Errorf("%q succeeded", args)
		}
	}
	const userVersion = 63 // the last of its four bytes in SQLite's header
	save := read(t, set, "save.db")
	refused("serve", "--check", "--data", folderWith(t, save[:userVersion]+"\x63"+save[userVersion+1:]))
	write(t, file, strings.Replace(read(t, set, "export.jsonl"), `"version":1`, `"version":99`, 1))
	refused("import", file, "--data", t.TempDir())
	write(t, file, strings.Replace(read(t, set, "recording.orrec"), "orrery-recording 1", "orrery-recording 99", 1))
	refused("replay", file)
}

func folderWith(t *testing.T, database string) string {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "orrery.db"), database)
	return folder
}

// wantHarbour starts a server on stored data, and has its players find all that makeStored left there.
func wantHarbour(t *testing.T, set string, options orrery.Options, parked bool) {
	held, heard := readJSON[logins](t, set, "logins.json"), make(chan string, 100)
	options.Listeners = []orrery.Listener{orrery.Listen(func(_ context.Context, from sim.WorldID, entry rules.Entry) error {
		heard <- from.String() + ": " + entry.Text
		return nil
	})}
	where := "--data=" + options.Data
	if options.Postgres != "" {
		where = "--postgres=" + options.Postgres
	}
	// An export only reads the store, so this one finds it in its old format.
	wantText(t, run(t, program(t, "harbour"), "export", where), `"player":"account:dee","character":`)
	s := serve(t, options)
	wantIsles(s, held, parked)
	wantPort(s, held)
	wantVoyages(s, held)
	for token, reason := range map[string]string{"ticket-cal": `banned: piracy$`, "ticket-lee": `banned until 21\d\d-.*: mutiny$`} {
		_, err := s.connect(s.url, "port", client.Options{Token: token})
		if banned, ok := errors.AsType[*client.Error](err); !ok || banned.Code != "denied" || !regexp.MustCompile(reason).MatchString(banned.Reason) {
			t.Errorf("a banned player got %v, want %s", err, reason)
		}
	}
	wantText(t, run(t, program(t, "harbour"), "export", where),
		`"from":"port/1","addressee":{"world":"regatta/match:OVER","player":""}`,
		`"to":{"world":"","player":"_parked"},"event":{"parcel":{"name":"cargo"}}`)
	select {
	case entry := <-heard:
		same(t, "the durable event that was still to be heard", entry, "port/0: a quiet day")
	case <-s.ctx.Done():
		t.Error("the durable event was never heard")
	}
}

func wantPort(s *server, held logins) {
	ann := s.join("port", "ticket-ann")
	same(s.t, "the guest whom the account is linked to", ann.Player(), held.Ann)
	ann.wantCharacter(rules.Sailor{Name: "ann", Rank: rules.Captain, Title: sim.Some("the wise")}, 14)
	same(s.t, "the resource", client.Res[rules.Almanac](ann.View()), rules.Almanac{Year: 1816})
	same(s.t, "the lighthouse", all[rules.Sampler](ann.View()), []rules.Sampler{rules.Sample})
	ann.order(rules.CastOff, "")
	ann.await("the world's timers", []string{"date", "world"}, bells)

	bea := s.join("port", held.BeaToken)
	same(s.t, "the guest's token", bea.Token(), held.BeaToken)
	bea.await("her own timer", []string{"date", "world", "sailor"}, bells)
	parcels := sim.ListOf("from ann", "from the server")
	bea.await("the posts that waited for her", parcels, func(v *client.View) any { return own[rules.Sailor](v).Parcels })
	bea.wantCharacter(rules.Sailor{Name: "bea", Parcels: parcels}, 0)
}

func wantIsles(s *server, held logins, parked bool) {
	_, welcome := s.greet(inThisVersion(s.t, held.DeeHello))
	same(s.t, "whether her session was resumed", []any{welcome["player"], welcome["resumed"] == true}, []any{"account:dee", parked})
	dee := s.join("isles", "ticket-dee")
	dee.wantCharacter(rules.Sailor{Name: "dee"}, 0)
	same(s.t, "her place", own[sim.Position](dee.View()), sim.Position{X: -50_000.5, Y: 70_000})
	same(s.t, "the palms in view", palms(dee.View()), []rules.Palm{})
	dee.order(rules.CastOff, "")
	dee.order(rules.Return, "")
	dee.await("the timer that slept", []string{"palm"}, bells)
	same(s.t, "the sector, which is not filled again", palms(dee.View()), []rules.Palm{{Carving: "dee was here"}})
}

// wantCharacter also follows the sailor's reference to the ring, and the tree from there up.
func (p sailor) wantCharacter(want rules.Sailor, earned int64) {
	t, v := p.server.t, p.View()
	t.Helper()
	got := own[rules.Sailor](v)
	want.Worn = got.Worn
	same(t, "the sailor", got, want)
	same(t, "her purse", own[rules.Purse](v).Coins, 1<<60+earned)
	ring, _ := client.Get[rules.Item](v, got.Worn)
	chest, _ := client.Get[rules.Item](v, v.Parent(got.Worn))
	same(t, "her tree", []any{ring.Name, chest.Name, v.Parent(v.Parent(got.Worn))}, []any{want.Name + "'s ring", "chest", v.Self()})
}

func own[T any](v *client.View) T {
	component, _ := client.Get[T](v, v.Self())
	return component
}

func all[T any](v *client.View) (components []T) {
	for _, component := range client.All[T](v) {
		components = append(components, component)
	}
	return components
}

func palms(v *client.View) any { return all[rules.Palm](v) }
func bells(v *client.View) any { return client.Res[rules.Almanac](v).Bells }
