package export_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

func asUTF16(order binary.AppendByteOrder, text string) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

func TestImportTakesTheFileAsAnEditorSavesIt(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, file := range map[string]string{
		"mark":            "\ufeff" + sample,
		"CRLF":            crlf,
		"blank lines":     "\n" + strings.ReplaceAll(sample, "\n", "\n \t\n"),
		"no last newline": strings.TrimSpace(sample),
		"spaces":          strings.NewReplacer(`":`, `" : `, ",", " ,\t", "{", "{ ", "}", " }").Replace(sample),
		"UTF-16LE":        asUTF16(binary.LittleEndian, crlf),
		"UTF-16BE":        asUTF16(binary.BigEndian, sample),
		"escapes":         edited("é 🍞", `\u00e9 \ud83c\udf5e`),
		"other numbers":   edited(`"serial":7`, `"serial":7.0`, `"tick":"90"`, `"tick":9e1`, `"bread":0.1`, `"bread":"0.1"`),
	} {
		t.Run(name, func(t *testing.T) { expect(t, again(t, bazaar(t), file), sample) })
	}
}

func TestLinesMayComeInAnyOrder(t *testing.T) {
	lines, random := slices.Collect(strings.Lines(sample)), rand.New(rand.NewPCG(1, 1))
	for range 30 {
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		expect(t, again(t, bazaar(t), strings.Join(lines, "")), sample)
	}
}

func rowsOf(t *testing.T, s store.Store) (rows []string) {
	must(t, s.Scan(t.Context(), store.Visitor{Row: func(_ tick.WorldID, row store.Row) error {
		where := "awake"
		if place := codec.PlaceOf(row.Home); place.Placed {
			where = fmt.Sprint(place.X, ",", place.Y)
		}
		rows = append(rows, fmt.Sprint(where, " block ", row.Block))
		return nil
	}}))
	return rows
}

func TestATreeIsFiledUnderItsRootsSector(t *testing.T) {
	expect(t, rowsOf(t, imported(t, bazaar(t), sample)), []string{"-1,2 block 0", "-1,2 block 1", "awake block 0", "1,0 block -1"})
}

func TestANewSectorSizeMovesTreesAndCarriesMadeSectorsOverByArea(t *testing.T) {
	for size, want := range map[float64][]string{
		50:  {"-1,5 block 0", "-1,5 block 1", "awake block 0", "2,0 block -1", "2,1 block -1", "3,0 block -1", "3,1 block -1"},
		150: {"-1,1 block 0", "-1,1 block 1", "awake block 0", "0,0 block -1", "1,0 block -1"},
	} {
		kind := market
		kind.SectorSize = size
		compiled := build(t, kind, others, tokens)
		s := imported(t, compiled, sample)
		expect(t, rowsOf(t, s), want)
		expect(t, len(linesWith(exported(t, compiled, s), fmt.Sprintf(`"sectorSize":%v,`, size))), 1)
	}
}

func TestAWorldThatStopsBeingLargeHasNothingAsleep(t *testing.T) {
	kind := market
	kind.Large = false
	compiled := build(t, kind, others, tokens)
	s := imported(t, compiled, sample)
	expect(t, rowsOf(t, s), []string{"awake block 0", "awake block 1", "1,0 block -1"})
	expect(t, len(linesWith(exported(t, compiled, s), `"sectorSize":0,"persistent":true}`)), 1)
}

func TestWhatWasDestroyedAsleepStaysGoneWhenItsWorldStopsBeingLarge(t *testing.T) {
	const removal = `{"id":-9,"dated":true,"due":"9223372036854775807","event":{"_removal":{"entity":5,"timer":0}}}`
	kind := market
	kind.Large = false
	compiled := build(t, kind, others, tokens)
	saves, err := repository.Open(t.Context(), compiled, imported(t, compiled, edited(`"timers":[`, `"timers":[`+removal+`,`)))
	must(t, err)
	_, snapshot, err := saves.Load(t.Context(), compiled.Kinds[0], "0")
	must(t, err)
	w := world.New(compiled, world.Config{Kind: compiled.Kinds[0], Key: "0", Snapshot: snapshot})
	out := w.Step(tick.In{Stop: true})
	var saved []uint64
	for _, row := range out.Save.Rows {
		for _, e := range row.Entities {
			saved = append(saved, e.ID)
		}
	}
	expect(t, saved, []uint64{uint64(ecs.ResourceID), 6})
	expect(t, len(out.Save.Rows), 2) // The row of the child is emptied.
}

func TestARetiredKindsWorldsAreKeptAsTheyAre(t *testing.T) {
	compiled := build(t, sim.Kind{Name: "field"}, others, tokens, sim.Retired("market"))
	expect(t, again(t, compiled, edited(header, "")+header), sample)
}

func TestACharacterIsStoredWithItsPlayerFirst(t *testing.T) {
	s := imported(t, bazaar(t), sample)
	stored, err := s.Character(t.Context(), "ann")
	must(t, err)
	expect(t, stored.Version, 1)
	expect(t, stored.Holder, marketName)
	ch, err := codecOf(t, bazaar(t), s).DecodeCharacter(stored.Data)
	must(t, err)
	expect(t, ch.Entities[0], tick.Entity{ID: 9})
}

func TestIdsAddedByHandAreNeverGivenOutAgain(t *testing.T) {
	file := sample + `{"world":"market/0","entity":200,"components":{}}
{"world":"market/0","player":"ann","entity":300,"components":{"parent":{"entity":9}},"timers":[{"id":40,"due":1,"event":{"ring":{}}}]}`
	expect(t, len(linesWith(again(t, bazaar(t), file), `"nextEntity":"301","lastTimer":"40"`)), 1)
}

func TestAMissingFieldGetsItsDefault(t *testing.T) {
	expect(t, again(t, bazaar(t), edited(`"text":"Café 🍞"`, "")), edited("Café 🍞", "blank"))
}

func TestAnOldExportFollowsTheGamesChanges(t *testing.T) {
	type voucher struct {
		Number int64 `orrery:"was=Serial"`
	}
	type label struct{ Bytes int }
	compiled := build(t, market,
		sim.Component[voucher]("voucher"), sim.Renamed("token", "voucher"),
		sim.Component[label]("label"), sim.Migrate("sign", func(old sign) []any { return []any{label{len(old.Text)}} }),
		sim.Resource[struct{}]("prices"), sim.Retired("prices.Bread"), sim.Retired("ring"))
	file := again(t, compiled, sample)
	expect(t, len(linesWith(file, `"voucher":{"number":7}`)), 1)
	expect(t, len(linesWith(file, `"label":{"bytes":10}`)), 1)
	expect(t, linesWith(file, "resources"), []string{`{"world":"market/0","resources":{"prices":{}}}`})
	expect(t, linesWith(file, "event"), nil)
}

func TestAMigrationRunsOnceThoughTheValueFitsTodaysType(t *testing.T) {
	type coins struct{ Worth int32 }
	type cents struct{ Worth int64 }
	type marked struct {
		Worth int64
		Mark  bool
	}
	export := func(version int) string {
		return fmt.Sprintf(`{"format":"orrery-export","version":%d,"game":"bazaar"}
			{"world":"market/0","header":{}}
			{"world":"market/0","entity":2,"components":{"coin":{"worth":7}}}
			{"end":true}`, version)
	}
	wider := build(t, market, sim.Component[cents]("coin"),
		sim.Migrate("coin", func(old coins) []any { return []any{cents{100 * int64(old.Worth)}} }))
	file := again(t, wider, export(2))
	expect(t, len(linesWith(file, `"coin":{"worth":700}`)), 1)
	expect(t, again(t, wider, file), file)

	first, rest, _ := strings.Cut(file, "\n")
	_, err := load(wider, rest+first, memory.New())
	expectError(t, err, "move this line to the top")

	longer := build(t, market, sim.Component[marked]("coin"),
		sim.Migrate("coin", func(old coins) []any { return []any{marked{100 * int64(old.Worth), true}} }))
	expect(t, len(linesWith(again(t, longer, export(1)), `"coin":{"worth":700,"mark":true}`)), 1)
}
