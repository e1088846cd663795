package telemetry

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/orrery/orrery/internal/ops/metrics"
)

// reading collects the data points of one moment under their metrics. Its methods take labels as
// alternating names and values.
type reading struct {
	start, now time.Time
	metrics    []metricdata.Metrics
}

// metric returns the metric with a name, adding it if it is new.
func (r *reading) metric(name, unit, help string) *metricdata.Metrics {
	i := slices.IndexFunc(r.metrics, func(m metricdata.Metrics) bool { return m.Name == name })
	if i < 0 {
		i = len(r.metrics)
		r.metrics = append(r.metrics, metricdata.Metrics{Name: name, Unit: unit, Description: help})
	}
	return &r.metrics[i]
}

func labelSet(labels []string) attribute.Set {
	var pairs []attribute.KeyValue
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, attribute.String(pair[0], pair[1]))
	}
	return attribute.NewSet(pairs...)
}

func (r *reading) point(value float64, labels []string) metricdata.DataPoint[float64] {
	return metricdata.DataPoint[float64]{
		Attributes: labelSet(labels),
		StartTime:  r.start,
		Time:       r.now,
		Value:      value,
	}
}

func (r *reading) gauge(name, unit, help string, value float64, labels ...string) {
	m := r.metric(name, unit, help)
	gauge, _ := m.Data.(metricdata.Gauge[float64])
	m.Data = metricdata.Gauge[float64]{DataPoints: append(gauge.DataPoints, r.point(value, labels))}
}

func (r *reading) counter(name, unit, help string, value float64, labels ...string) {
	m := r.metric(name, unit, help)
	sum, _ := m.Data.(metricdata.Sum[float64])
	m.Data = metricdata.Sum[float64]{
		DataPoints:  append(sum.DataPoints, r.point(value, labels)),
		Temporality: metricdata.CumulativeTemporality,
		IsMonotonic: true,
	}
}

func (r *reading) histogram(name, help string, h *metrics.Histogram, labels ...string) {
	point := metricdata.HistogramDataPoint[float64]{
		Attributes: labelSet(labels),
		StartTime:  r.start,
		Time:       r.now,
		Sum:        seconds(h.Sum.Load()),
	}
	for _, bound := range metrics.Bounds {
		point.Bounds = append(point.Bounds, bound.Seconds())
	}
	for i := range h.Counts {
		count := h.Counts[i].Load()
		point.BucketCounts = append(point.BucketCounts, count)
		point.Count += count
	}
	m := r.metric(name, "s", help)
	histogram, _ := m.Data.(metricdata.Histogram[float64])
	m.Data = metricdata.Histogram[float64]{
		DataPoints:  append(histogram.DataPoints, point),
		Temporality: metricdata.CumulativeTemporality,
	}
}
