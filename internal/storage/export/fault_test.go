package export_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

// chain gives the lines of a tree that is one long path.
func chain(depth int) string {
	lines := `{"world":"market/0","entity":101}` + "\n"
	for id := 102; id <= 100+depth; id++ {
		lines += fmt.Sprintf(`{"world":"market/0","entity":%d,"components":{"parent":{"entity":%d}}}`+"\n", id, id-1)
	}
	return lines
}

func TestAFaultNamesItsLineAndChangesNothing(t *testing.T) {
	compiled := bazaar(t)
	before := again(t, compiled, sample+chain(64))
	s := imported(t, compiled, before)
	for _, c := range [][2]string{
		{edited(`"serial":7`, `"serial":7,`), "line 4: it is not JSON at byte"},
		{edited(`"serial":7}}}`, `"serial":7}}},`), "line 4: it goes on after its JSON ends"},
		{edited("é", "\xe9"), "line 7: it is not UTF-8"},
		{edited("é", `\ud83c`), "sign.text has half of a surrogate pair"},
		{asUTF16(binary.LittleEndian, first) + "\x3c\xd8a\x00", "line 2: it has half of a UTF-16 surrogate pair"},
		{strings.ReplaceAll(sample, "\n", "\r"), "line 1: its lines end in CR alone"},
		{sample + "[]", "line 17: the value is [], which is not an object"},
		{sample + "{}", "line 17: it is no line of an export"},
		{edited(`"components"`, `"Components"`), `line 4: the key "Components" is unknown`},
		{edited(`"tick"`, `"tock"`), `line 3: the key "header.tock" is unknown`},
		{edited(`"serial":7`, `"serial":7,"serial":8`), `token has the key "serial" twice`},
		{edited(`"token"`, `"toke"`), `line 4: the game has no component "toke"`},
		{edited(`"serial"`, `"cereal"`), `line 4: the component "token" does not fit export_test.token: token.cereal is not among the fields`},
		{edited(`"serial":7`, `"serial":32768`), "token.serial is 32768, which is not a whole number from -32768 to 32767"},
		{edited(`"serial":7`, `"serial":7.5`), "token.serial is 7.5"},
		{edited(`"serial":7`, `"serial":null`), "token.serial is null"},
		{edited(`"times":2`, `"times":-1`), "ring.times is -1, which is not a whole number from 0 to 255"},
		{edited(`"bread":0.1`, `"bread":1e39`), "prices.bread is 1e39, which is not a number that fits float32"},
		{edited(`"entity":6`, `"entity":5`), "line 7: entity 5 is already on line 4"},
		{edited(`"entity":6`, `"entity":8`), "line 10: entity 8 is already on line 7"},
		{edited(`"entity":6`, `"entity":1`), "line 7: the entity's id is 1"},
		{edited(`"entity":6`, `"entity":9007199254740992`), `line 7: "entity" is 9007199254740992`},
		{edited(`{"entity":5}`, `{"entity":55}`), "line 5: the parent of entity 70 is 55, which is not in the world"},
		{edited(`{"entity":5}`, `{"entity":0}`), "line 5: its parent is 0"},
		{edited(`"token":{"serial":7}`, `"parent":{"entity":70}`), "line 5: entity 70 is inside itself"},
		{sample + chain(65), "line 81: entity 165 is nested more than 64 deep"},
		{edited(`{"entity":5}`, `{"entity":9}`), "line 5: entity 70 and its parent 9, on line 11, have different owners"},
		{edited(`{"entity":9}`, `{"entity":6}`), "line 10: entity 8 and its parent 6, on line 7, have different owners"},
		{edited(`"parent":{"entity":9},`, ""), "line 11: entity 9 has no parent, and nor has entity 8"},
		{edited(`"market/0","player":"ann","entity":8`, `"","player":"ann","entity":8`), `line 10: line 9 gives the player "ann" another "world"`},
		{edited(`"bob","entity"`, `"rob","entity"`), `line 13: the player "rob" has no line with the key "character"`},
		{sample + `{"player":"cy","character":{}}`, `line 17: the character of "cy" has no entity`},
		{sample + `{"world":"market/0","entity":20,"timers":[{"id":1,"due":0,"event":{"ring":{}}}]}`, "line 17: timer 1 is already on line 6"},
		{edited(`"a-2"`, `"z-1"`), `line 15: the post "z-1" is already on line 14`},
		{edited(`"market/0","entity":6`, `"market/O","entity":6`), `line 7: the world "market/O" has no header`},
		{sample + header, "line 17: the world \"market/0\" already has a header, on line 3"},
		{edited(`"market/0"`, `"mall/0"`), `line 3: the game has no kind of world "mall"`},
		{edited(`"sectorSize":100`, `"sectorSize":1e9`), "line 3: its 1 made sectors of size 1e+09 would be"},
		{edited("bazaar", "chess"), `line 1: the export is of the game "chess"`},
		{`{"novelty":1}` + "\n" + edited(`"version":2`, `"version":3`), "line 2: the export is in format 3"},
		{sample + sample, `line 17: "format" is already on line 1`},
		{edited(first, ""), "line 1: the file is not an export"},
		{edited(last, ""), "line 15: the file is cut short"},
		{"\n", "the file is empty"},
	} {
		_, err := load(compiled, c[0], s)
		expectError(t, err, c[1])
		expect(t, exported(t, compiled, s), before)
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	compiled := bazaar(t)
	for _, file := range []string{strings.TrimSpace(sample), asUTF16(binary.LittleEndian, first+`{"end":true}`)} {
		for size := range len(file) {
			if _, err := load(compiled, file[:size], memory.New()); err == nil {
				t.Fatalf("the first %d bytes were taken", size)
			}
		}
	}
}

func TestAnEntityCannotGetOneTypeUnderTwoNames(t *testing.T) {
	_, err := load(build(t, market, others, tokens, sim.Renamed("chit", "token")), edited(`"token":`, `"chit":{},"token":`), memory.New())
	expectError(t, err, `line 4: after renamings and migrations it would have the component "token" twice`)
}

func TestALineHasALimit(t *testing.T) {
	_, err := load(bazaar(t), first+strings.Repeat("x", 64<<20+1), memory.New())
	expectError(t, err, "line 2: it is longer than the limit of 64 MiB")
}

func TestAFailedReadIsNotBlamedOnTheFile(t *testing.T) {
	from := io.MultiReader(strings.NewReader(first+`{"key`), iotest.ErrReader(errors.New("disk gone")))
	_, err := export.Import(t.Context(), bazaar(t), from, memory.New(), export.Options{})
	expectError(t, err, "line 2: disk gone")
}

func TestAStoreInUseIsRefusedBeforeTheFileIsRead(t *testing.T) {
	_, err := export.Import(t.Context(), bazaar(t), iotest.ErrReader(io.ErrClosedPipe), imported(t, bazaar(t), sample), export.Options{})
	expectError(t, err, store.ErrNotEmpty.Error())
}

func TestAnImportThatIsCancelledChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := memory.New()
	_, err := export.Import(ctx, bazaar(t), strings.NewReader(sample), s, export.Options{Progress: func(_, _ int64) { cancel() }})
	expectError(t, err, context.Canceled.Error())
	expect(t, exported(t, bazaar(t), s), first+last)
}

func FuzzImport(f *testing.F) {
	f.Add(sample)
	compiled := bazaar(f)
	f.Fuzz(func(t *testing.T, file string) {
		s := memory.New()
		if _, err := load(compiled, file, s); err == nil {
			onceLines := exported(t, compiled, s)
			expect(t, again(t, compiled, onceLines), onceLines)
		}
	})
}
