package export_test

import (
	"testing"

	"github.com/orrery/orrery/internal/storage/store/memory"
)

const links = `{"account":"account:1","player":"bob"}
{"account":"account:2","player":"has no character yet"}
`

func TestLinksSurviveImportAndExport(t *testing.T) {
	s := memory.New()
	summary, err := load(bazaar(t), sample+links, s)
	must(t, err)
	expect(t, summary.Links, 2)
	player, err := s.Linked(t.Context(), "account:1")
	must(t, err)
	expect(t, player, "bob")
	expect(t, exported(t, bazaar(t), s), edited(`{"post":"z-1"`, links+`{"post":"z-1"`))
}

func TestAFaultyLinkNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"account":"account:1","player":"ann"}`:           `line 19: the account "account:1" is already linked, on line 17`,
		`{"account":"account:3","player":"bob"}`:           `line 19: the player "bob" is already linked, on line 17`,
		`{"account":"account:3"}`:                          "line 19: a link needs both an account and a player",
		`{"account":"account:3","player":"ann","world":1}`: `line 19: the key "world" is unknown`,
	} {
		_, err := load(bazaar(t), sample+links+line, memory.New())
		expectError(t, err, want)
	}
}
