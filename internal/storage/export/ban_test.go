package export_test

import (
	"testing"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

const bans = `{"banned":"bob","reason":"said \"no\"","since":1000,"until":2000}
{"banned":"has no character","reason":"","since":5,"until":0}
`

func TestBansSurviveImportAndExport(t *testing.T) {
	s := memory.New()
	_, err := load(bazaar(t), sample+bans, s)
	must(t, err)
	ban, err := s.Banned(t.Context(), "bob")
	must(t, err)
	expect(t, ban, store.Ban{Player: "bob", Reason: `said "no"`, Since: 1000, Until: 2000})
	expect(t, exported(t, bazaar(t), s), edited(`{"post":"z-1"`, bans+`{"post":"z-1"`))
}

func TestAFaultyBanNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"banned":"bob"}`:         `line 19: the player "bob" is already banned, on line 17`,
		`{"banned":""}`:            "line 19: a ban needs a player",
		`{"banned":"ann","for":1}`: `line 19: the key "for" is unknown`,
	} {
		_, err := load(bazaar(t), sample+bans+line, memory.New())
		expectError(t, err, want)
	}
}
