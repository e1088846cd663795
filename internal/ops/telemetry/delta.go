package telemetry

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// series names one line of a metric.
type series struct {
	metric string
	labels attribute.Distinct
}

// totals are the counts since the start, as of one export.
type totals struct {
	sums       map[series]metricdata.DataPoint[float64]
	histograms map[series]metricdata.HistogramDataPoint[float64]
}

// deltas is an exporter that sends the change since its last successful export, if the exporter within prefers that. The
// SDK does so for its own instruments, but not for a producer's data. It makes one export at a time.
type deltas struct {
	sdk.Exporter
	sent totals
}

func (d *deltas) Export(ctx context.Context, metrics *metricdata.ResourceMetrics) error {
	now := totals{map[series]metricdata.DataPoint[float64]{}, map[series]metricdata.HistogramDataPoint[float64]{}}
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

// convert changes a metric in place, and notes in now what it was.
func (d *deltas) convert(m *metricdata.Metrics, now totals) {
	switch data := m.Data.(type) {
	case metricdata.Sum[float64]:
		data.Temporality = d.Temporality(sdk.InstrumentKindCounter)
		if data.Temporality != metricdata.DeltaTemporality {
			return
		}
		for i, total := range data.DataPoints {
			of := series{m.Name, total.Attributes.Equivalent()}
			now.sums[of] = total
			data.DataPoints[i] = sumSince(total, d.sent.sums[of])
		}
		m.Data = data
	case metricdata.Histogram[float64]:
		data.Temporality = d.Temporality(sdk.InstrumentKindHistogram)
		if data.Temporality != metricdata.DeltaTemporality {
			return
		}
		for i, total := range data.DataPoints {
			of := series{m.Name, total.Attributes.Equivalent()}
			now.histograms[of] = total
			data.DataPoints[i] = histogramSince(total, d.sent.histograms[of])
		}
		m.Data = data
	}
}

func sumSince(point, before metricdata.DataPoint[float64]) metricdata.DataPoint[float64] {
	point.StartTime = later(point.StartTime, before.Time)
	point.Value -= before.Value
	return point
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
