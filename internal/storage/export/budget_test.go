package export_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/export"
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

func TestAnEndlessFileOfAnySortOfLineIsRefusedWithinTheBudget(t *testing.T) {
	compiled := bazaar(t)
	s := imported(t, compiled, sample)
	before := exported(t, compiled, s)
	for _, format := range []string{
		`{"world":"market/0","entity":%d,"components":{"sign":{}}}`,
		`{"world":"market/0","entity":%d,"timers":[{"id":%[1]d,"due":1,"event":{"ring":{}}}]}`,
		`{"world":"market/0","made":{"x":%d,"y":0}}`,
		`{"world":"market/%d","header":{}}`,
		`{"player":"p%d","character":{}}`,
		`{"account":"account:%d","player":"p%[1]d"}`,
		`{"banned":"p%d"}`,
		`{"post":"%d","to":{"player":"ann"},"event":{"ring":{}}}`,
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
