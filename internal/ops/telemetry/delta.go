package telemetry

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// series identifies one time series: a metric with one set of labels.
type series struct {
	metric string
	labels attribute.Distinct
}

// totals are the counts since the start, as of one export.
type totals struct {
	sums       map[series]metricdata.DataPoint[float64]
	histograms map[series]metricdata.HistogramDataPoint[float64]
}

// deltaExporter converts cumulative counts into the change since its last successful export, if the
// exporter that it wraps prefers that. The SDK does this for its own instruments, but not for a
// producer's data. Exports must not overlap.
type deltaExporter struct {
	sdk.Exporter
	sent totals
}

func (d *deltaExporter) Export(ctx context.Context, metrics *metricdata.ResourceMetrics) error {
	now := totals{
		map[series]metricdata.DataPoint[float64]{},
		map[series]metricdata.HistogramDataPoint[float64]{},
	}
	for _, scope := range metrics.ScopeMetrics {
		for i := range scope.Metrics {
			d.convert(&scope.Metrics[i], now)
		}
	}
	err := d.Exporter.Export(ctx, metrics)
	if err == nil {
		d.sent = now
	}
	return err
}

// convert turns a metric into deltas in place, and records its cumulative values in now.
func (d *deltaExporter) convert(m *metricdata.Metrics, now totals) {
	switch data := m.Data.(type) {
	case metricdata.Sum[float64]:
		if d.wantsDeltas(sdk.InstrumentKindCounter) {
			m.Data = d.convertSum(m.Name, data, now)
		}
	case metricdata.Histogram[float64]:
		if d.wantsDeltas(sdk.InstrumentKindHistogram) {
			m.Data = d.convertHistogram(m.Name, data, now)
		}
	}
}

func (d *deltaExporter) wantsDeltas(kind sdk.InstrumentKind) bool {
	return d.Temporality(kind) == metricdata.DeltaTemporality
}

func (d *deltaExporter) convertSum(name string, data metricdata.Sum[float64], now totals) metricdata.Aggregation {
	data.Temporality = metricdata.DeltaTemporality
	for i := range data.DataPoints {
		point := &data.DataPoints[i]
		key := series{name, point.Attributes.Equivalent()}
		now.sums[key] = *point
		before := d.sent.sums[key]
		point.StartTime = later(point.StartTime, before.Time)
		point.Value -= before.Value
	}
	return data
}

func (d *deltaExporter) convertHistogram(
	name string, data metricdata.Histogram[float64], now totals,
) metricdata.Aggregation {
	data.Temporality = metricdata.DeltaTemporality
	for i, total := range data.DataPoints {
		key := series{name, total.Attributes.Equivalent()}
		now.histograms[key] = total
		data.DataPoints[i] = histogramSince(total, d.sent.histograms[key])
	}
	return data
}

func histogramSince(point, before metricdata.HistogramDataPoint[float64]) metricdata.HistogramDataPoint[float64] {
	point.StartTime = later(point.StartTime, before.Time)
	point.Count -= before.Count
	point.Sum -= before.Sum
	point.BucketCounts = slices.Clone(point.BucketCounts)
	for i, count := range before.BucketCounts {
		point.BucketCounts[i] -= count
	}
	return point
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
