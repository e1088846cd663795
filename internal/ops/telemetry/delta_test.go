package telemetry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/orrery/orrery/internal/ops/metrics"
)

func TestExportsFollowTheTemporalityVariableAndMakeUpForOneThatFails(t *testing.T) {
	for preference, want := range map[string]string{
		"":      "[CUMULATIVE 1 1 CUMULATIVE 2 2 CUMULATIVE 3 3 CUMULATIVE 4 4]",
		"delta": "[DELTA 1 1 DELTA 1 1 DELTA 2 2 DELTA 1 1]",
	} {
		t.Setenv("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", preference)
		t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "1")
		kind, exports := &metrics.Kind{Name: "yard"}, make(chan string, 4)
		source := &Source{Started: time.Now(), Meter: &metrics.Server{Kinds: []*metrics.Kind{kind}}, Census: func() metrics.Census {
			kind.Acts.Add(1)
			kind.Ticks.Counts[0].Add(1)
			return metrics.Census{}
		}}
		full := make(chan struct{})
		otlp := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if len(exports) == cap(exports) {
				return
			}
			exports <- describe(t, r.Body)
			switch len(exports) {
			case 2:
				http.Error(w, "over quota", http.StatusForbidden)
			case cap(exports):
				close(full)
			}
		}))
		stop, err := source.Push(otlp.URL, func(error) {})
		if err != nil {
			t.Fatal(err)
		}
		<-full
		stop(t.Context())
		otlp.Close()
		if got := fmt.Sprint([]string{<-exports, <-exports, <-exports, <-exports}); got != want {
			t.Errorf("with %q: got %s, want %s", preference, got, want)
		}
	}
}

// describe gives an export's temporality, its acts and its ticks.
func describe(t *testing.T, body io.Reader) string {
	var export collector.ExportMetricsServiceRequest
	data, _ := io.ReadAll(body)
	if err := proto.Unmarshal(data, &export); err != nil {
		t.Error(err)
	}
	metrics := export.GetResourceMetrics()[0].GetScopeMetrics()[0].GetMetrics()
	ticks := metrics[0].GetHistogram()
	for _, m := range metrics {
		if acts := m.GetSum(); m.GetName() == "orrery.acts" && acts.GetAggregationTemporality() == ticks.GetAggregationTemporality() {
			temporality := strings.TrimPrefix(acts.GetAggregationTemporality().String(), "AGGREGATION_TEMPORALITY_")
			return fmt.Sprint(temporality, " ", acts.GetDataPoints()[0].GetAsDouble(), ticks.GetDataPoints()[0].GetBucketCounts()[0])
		}
	}
	return "no acts of the ticks' temporality"
}
