package export_test

import (
	"fmt"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

// BenchmarkImport imports absent characters of two entities each into SQLite. The players are in no
// order. It reports the most memory that stayed in use after a collection, apart from the file.
func BenchmarkImport(b *testing.B) {
	const character = `{"player":"guest:%[1]d","character":{"instance":1}}
{"player":"guest:%[1]d","entity":%[1]d0,"components":{"position":{"x":1,"y":2},"sign":{}}}
{"player":"guest:%[1]d","entity":%[1]d1,"components":{"parent":{"entity":%[1]d0},"token":{}}}`
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			compiled, file := bazaar(b), numbered(character, count)
			s, err := sqlite.Open(b.TempDir())
			must(b, err)
			defer s.Close()
			base, most := liveBytes(), int64(0)
			live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
			options := export.Options{Overwrite: true, Progress: func(_, _ int64) {
				metrics.Read(live)
				most = max(most, int64(live[0].Value.Uint64())-base)
			}}
			for b.Loop() {
				_, err := export.Import(b.Context(), compiled, strings.NewReader(file), s, options)
				must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/character")
			b.ReportMetric(float64(most)/(1<<20), "live-MiB")
		})
	}
}
