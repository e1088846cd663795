package export_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

const budget = 4 << 20

// endless is a file of lines that differ by a number.
type endless struct {
	format string
	lines  int
	rest   string
}

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.lines++
		if e.lines > budget {
			return 0, io.EOF // the budget has failed
		}
		e.rest = fmt.Sprintf(e.format+"\n", e.lines+1)
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnEndlessListOfWorldsOrSectorsIsRefusedWithinTheBudget(t *testing.T) {
	compiled := bazaar(t)
	s := imported(t, compiled, sample)
	before := exported(t, compiled, s)
	for _, format := range []string{
		`{"world":"market/0","made":{"x":%d,"y":0}}`,
		`{"world":"market/%d","header":{}}`,
	} {
		file, base, held := &endless{format: format}, liveBytes(), int64(0)
		measure := func(lines, _ int64) {
			if lines < 1<<15 && lines%(1<<12) == 0 || lines%(1<<16) == 0 {
				held = max(held, liveBytes()-base)
			}
		}
		_, err := export.Import(t.Context(), compiled, io.MultiReader(strings.NewReader(first), file), s, export.Options{Overwrite: true, Memory: budget, Progress: measure})
		expectError(t, err, "more memory than it may have, which is 4 MiB")
		if held > budget || held < budget/8 {
			t.Errorf("%d lines of %s held %d bytes", file.lines, format, held)
		}
	}
	expect(t, exported(t, compiled, s), before)
}

// numbered returns a file with some lines for each of count numbers, which are in no order.
func numbered(format string, count int) string {
	file := []byte(first + `{"world":"market/0","header":{"instance":1}}` + "\n")
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		file = fmt.Appendf(file, format+"\n", n+2)
	}
	return string(file) + last
}

func TestAWorldOrACharacterThatExceedsTheBudgetIsRefused(t *testing.T) {
	for _, format := range []string{
		`{"world":"market/0","entity":%d,"timers":[{"id":%[1]d,"due":1,"event":{"ring":{}}}]}`,
		`{"player":"ann","entity":%d,"components":{"sign":{}}}`,
	} {
		file := strings.NewReader(numbered(format, 30_000))
		_, err := export.Import(t.Context(), bazaar(t), file, memory.New(), export.Options{Memory: budget})
		expectError(t, err, "more memory than it may have, which is 4 MiB")
	}
}

// player is all that a file may say about one player. The post makes it over 1 KiB.
var player = `{"player":"p%[1]d","entity":%[1]d}
{"account":"account:%[1]d","player":"p%[1]d"}
{"banned":"p%[1]d"}
{"post":"%[1]d","order":-%[1]d,"to":{"player":"` + strings.Repeat("p", 1000) + `"},"event":{"ring":{}}}
{"player":"p%[1]d","character":{"instance":1}}`

func TestPlayersNeedNoMemoryOfTheirOwn(t *testing.T) {
	const count = 5000
	file := strings.NewReader(numbered(player, count))
	s := memory.New()
	options := export.Options{Memory: 64 << 10, TempDir: t.TempDir()}
	summary, err := export.Import(t.Context(), bazaar(t), file, s, options)
	must(t, err)
	expect(t, summary, export.Summary{Worlds: 1, Entities: count, Characters: count, Links: count, Posts: count})
	next := count + 1
	must(t, s.Scan(t.Context(), store.Visitor{Post: func(post store.Post) error {
		expect(t, post.ID, fmt.Sprint(next))
		next--
		return nil
	}}))
	expect(t, next, 1)
	left, err := os.ReadDir(options.TempDir)
	must(t, err)
	expect(t, len(left), 0)
}

func TestLinesThatAreFarApartAreCheckedAgainstEachOther(t *testing.T) {
	long := strings.Repeat("p", 500)
	file := numbered(`{"player":"`+long+`%[1]d","character":{"instance":1}}`+"\n"+
		`{"player":"`+long+`%[1]d","entity":%[1]d}`, 3000)
	file = `{"player":"` + long + `","character":{"instance":1}}` + "\n" +
		`{"player":"` + long + `","entity":9000}` + "\n" + file
	for line, want := range map[string]string{
		`"","character":{}}`: "already has a character, on line 1",
		`"","entity":9000}`:  "line 6006: entity 9000 is already on line 2",
		`"2","entity":9000,"components":{"parent":{"entity":2}}}`:    "line 6006: entity 9000 is already on line 2",
		`"2","entity":9001,"components":{"parent":{"entity":9000}}}`: "line 6006: entity 9001 and its parent 9000, on line 2",
	} {
		_, err := load(bazaar(t), file+`{"player":"`+long+line[1:], memory.New())
		expectError(t, err, want)
	}
}

func TestAnImportThatCannotWriteItsTemporaryFileChangesNothing(t *testing.T) {
	s := imported(t, bazaar(t), sample)
	options := export.Options{Overwrite: true, TempDir: filepath.Join(t.TempDir(), "missing")}
	_, err := export.Import(t.Context(), bazaar(t), strings.NewReader(numbered(player, 2000)), s, options)
	expectError(t, err, "the temporary file in which the import sorts its lines failed")
	expect(t, exported(t, bazaar(t), s), sample)
}

func TestAShortFileThatStandsForMuchIsRefusedUnlessThereIsRoom(t *testing.T) {
	type page struct{ Words [512]int }
	type book struct{ Pages sim.List[page] }
	compiled := build(t, market, sim.Component[book]("book"))
	for _, lines := range []string{
		`{"world":"market/0","header":{}}` + "\n" + `{"world":"market/0","entity":2,"components":{"book":{"pages":[{}` + strings.Repeat(",{}", 1100) + "]}}}\n",
		`{"world":"market/0","header":{"sectorSize":51300,"persistent":false}}` + "\n" + `{"world":"market/0","made":{"x":0,"y":0}}` + "\n",
	} {
		try := func(memory int64) error {
			_, err := export.Import(t.Context(), compiled, strings.NewReader(first+lines+last), imported(t, compiled, first+last), export.Options{Overwrite: true, Memory: memory})
			return err
		}
		expectError(t, try(budget), "more memory than it may have")
		must(t, try(2*budget))
	}
}
