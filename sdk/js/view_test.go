package js_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
)

// measure has Node run one of the programs that time the client, and reports the figures that it
// prints under some names.
func measure(b *testing.B, program string, args []string, units ...string) {
	built := api.Build(api.BuildOptions{EntryPoints: []string{program}, Bundle: true, Target: api.ES2022})
	if len(built.Errors) > 0 {
		b.Fatal(built.Errors[0].Text)
	}
	var output []byte
	for b.Loop() {
		node := exec.CommandContext(b.Context(), "node", append([]string{"-"}, args...)...)
		node.Stdin = bytes.NewReader(built.OutputFiles[0].Contents)
		var err error
		output, err = node.CombinedOutput()
		if err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
	}
	b.ReportMetric(0, "ns/op")
	figures := bytes.NewReader(output)
	for _, unit := range units {
		var figure float64
		if _, err := fmt.Fscan(figures, &figure); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		b.ReportMetric(figure, unit)
	}
}

// BenchmarkView has Node time an update in which 100 entities turn and one is replaced, and a call
// of view that returns every entity. The other entities rest, or move steadily. The figures are
// medians of 300 rounds.
func BenchmarkView(b *testing.B) {
	for _, c := range []struct{ entities, sorts, speed string }{
		{"1000", "6", "0"}, {"1000", "6", "2"}, {"10000", "1", "0"}, {"10000", "6", "0"},
	} {
		b.Run(fmt.Sprintf("entities=%s/sorts=%s/speed=%s", c.entities, c.sorts, c.speed), func(b *testing.B) {
			args := []string{c.entities, c.sorts, c.speed}
			measure(b, "test/view.measure.ts", args, "ms/update", "ms/view")
		})
	}
}

// BenchmarkData has Node time an update in which seven entities with many components turn, one item
// of a list of 3,000 changes, or one tile of 4,096 does. The figures are medians of 3,000 rounds.
func BenchmarkData(b *testing.B) {
	for _, scene := range []string{"components=10", "components=100", "list", "tiles"} {
		b.Run(scene, func(b *testing.B) {
			measure(b, "test/data.measure.ts", []string{scene}, "ms/update")
		})
	}
}
