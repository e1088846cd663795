package compat_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

var newSet = flag.String("make", "", "write this build's fixtures to a new folder of this name in testdata/fixtures")

// logins is what the players of the stored fixtures hold.
type logins struct {
	Ann        sim.PlayerID    // the guest whom the account took over
	BeaToken   string          // a guest's
	DeeHello   json.RawMessage // with which her client tried to come back after the shutdown
	Invitation string          // to Ivy's private world
}

func TestMakeFixtures(t *testing.T) {
	if *newSet == "" {
		t.Skip("it runs only with -make")
	}
	set, draft := filepath.Join(fixtures, *newSet), t.TempDir()
	if _, err := os.Stat(set); err == nil {
		t.Fatalf("%s exists, and fixtures are never made again; give a new version a folder of its own", set)
	}
	makeStored(t, draft)
	makeDump(t, draft)
	write(t, filepath.Join(draft, sumsFile), sums(t, draft))
	must(t, os.CopyFS(set, os.DirFS(draft)))
}

// makeStored plays two runs of a server, so that the second one's recording starts from a saved world.
func makeStored(t *testing.T, set string) {
	data, recordings, game := t.TempDir(), t.TempDir(), program(t, "harbour")
	s := serve(t, orrery.Options{Data: data})
	guest := s.join("port", "")
	guest.order(rules.Sign, "ann")
	guest.order(rules.Promote, "the bold")
	guest.Close()
	must(t, s.Shutdown(s.ctx))

	deaf := orrery.Listen(func(context.Context, sim.WorldID, rules.Entry) error { return errors.New("not now") })
	s = serve(t, orrery.Options{Data: data, Record: recordings, Listeners: []orrery.Listener{deaf}, Answerers: []orrery.Answerer{fickleForecaster}})
	held := logins{Ann: guest.Player(), BeaToken: playInPort(s, guest.Token())}
	hellos := make(chan []byte, 100)
	dee, err := s.connect(s.relay(func(message []byte) {
		if message[0] == '{' {
			hellos <- message
		}
	}, unedited), "isles", client.Options{Token: "ticket-dee"})
	must(t, err)
	<-hellos
	dee.await("the palm", []rules.Palm{{}}, palms)
	dee.order(rules.Sign, "dee")
	dee.order(rules.Maroon, "dee was here")
	hal, invitation := playVoyages(s)
	held.Invitation = invitation
	hal.order(rules.Wonder, "") // last, since it is pending for only a few seconds

	run(t, game, "backup", filepath.Join(set, "backup.db"), "--data", data)
	must(t, s.Shutdown(s.ctx))
	held.DeeHello = <-hellos
	dee.Close()
	writeJSON(t, filepath.Join(set, "logins.json"), held)
	write(t, filepath.Join(set, "save.db"), read(t, data, "orrery.db"))
	write(t, filepath.Join(set, "export.jsonl"), run(t, game, "export", "--data", data))
	wantText(t, read(t, set, "export.jsonl"), `{"question":{"day":2}}`)
	for name, world := range map[string]string{"recording": "port-0", "isles": "isles-0", "voyages": "port-1", "match": "regatta-match"} {
		recorded, err := filepath.Glob(filepath.Join(recordings, world+"*.orrec"))
		must(t, err)
		write(t, filepath.Join(set, name+".orrec"), read(t, recorded[0]))
	}
}

// playInPort returns the token of Bea, who stays a guest.
func playInPort(s *server, guestToken string) string {
	ann, err := s.connect(s.url, "port", client.Options{Token: "ticket-ann", GuestToken: guestToken})
	must(s.t, err)
	ann.order(rules.Promote, "the wise")
	s.operate("ban", `{"player":"account:cal","reason":"piracy"}`)
	s.operate("ban", `{"player":"account:lee","reason":"mutiny","seconds":3000000000}`)
	bea := s.join("port", "")
	bea.order(rules.Sign, "bea")
	bea.order(rules.Moor, "")
	bea.Close()
	_, err = s.Character(s.ctx, bea.Player())
	must(s.t, err)
	ann.await("Bea's leaving", false, func(v *client.View) any { return v.Has(bea.View().Self()) })
	ann.order(rules.Give, string(bea.Player()))
	must(s.t, s.PostTo(s.ctx, bea.Player(), rules.Parcel{Name: "from the server"}))
	s.operate("order", `{"world":"port/0","action":"set","entity":1,"component":"almanac","fields":{"year":1816}}`)
	ann.order(rules.Log, "a quiet day")
	ann.Close()
	return bea.Token()
}

func makeDump(t *testing.T, set string) {
	database := pgtest.Start(t).Database()
	run(t, program(t, "harbour"), "import", filepath.Join(set, "export.jsonl"), "--postgres", database)
	lines := strings.Split(run(t, need(t, "pg_dump"), "--inserts", "--no-owner", database), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { // psql's own commands, and comments
		return line == "" || line[0] == '\\' || strings.HasPrefix(line, "--")
	})
	write(t, filepath.Join(set, "postgres.sql"), strings.Join(lines, "\n")+"\n")
}

func writeJSON(t *testing.T, path string, value any) {
	text, err := json.MarshalIndent(value, "", "  ")
	must(t, err)
	write(t, path, string(text)+"\n")
}
