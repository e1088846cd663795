package js_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
)

// BenchmarkView has Node time an update in which 100 entities turn and one is replaced, and a call
// of view that returns every entity. The figures are medians of 300 rounds.
func BenchmarkView(b *testing.B) {
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{"test/view.measure.ts"},
		Bundle:      true,
		Target:      api.ES2022,
	})
	if len(built.Errors) > 0 {
		b.Fatal(built.Errors[0].Text)
	}
	for _, c := range []struct{ entities, sorts int }{{1000, 6}, {10_000, 1}, {10_000, 6}} {
		b.Run(fmt.Sprintf("entities=%d/sorts=%d", c.entities, c.sorts), func(b *testing.B) {
			var update, view float64
			for b.Loop() {
				node := exec.CommandContext(b.Context(), "node", "-", strconv.Itoa(c.entities), strconv.Itoa(c.sorts))
				node.Stdin = bytes.NewReader(built.OutputFiles[0].Contents)
				output, err := node.CombinedOutput()
				if err == nil {
					_, err = fmt.Sscan(string(output), &update, &view)
				}
				if err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(update, "ms/update")
			b.ReportMetric(view, "ms/view")
		})
	}
}
