package telemetry

import (
	"runtime/metrics"
	"testing"
)

func TestEachRuntimeMetricIsOneThatGoHas(t *testing.T) {
	for _, m := range runtimeMetrics {
		for _, name := range m.sumOf {
			sample := []metrics.Sample{{Name: name}}
			metrics.Read(sample)
			if sample[0].Value.Kind() != metrics.KindUint64 {
				t.Errorf("%s needs %s, which this Go lacks", m.name, name)
			}
		}
	}
}
