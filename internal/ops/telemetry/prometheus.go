package telemetry

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/otlptranslator"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// This file does without Prometheus's client library, and OpenTelemetry's exporter that is built on
// it. That library imports expvar, which publishes the command line at /debug/vars on
// http.DefaultServeMux, in every program that imports the engine.

// Prometheus returns the handler of /metrics.
func (s *Source) Prometheus() http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		families, err := s.families()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...)
		w.Header().Set("Content-Type", string(format))
		w.Header().Add("Vary", "Accept")
		encoder := expfmt.NewEncoder(w, format)
		for _, family := range families {
			if encoder.Encode(family) != nil {
				return // The client has gone.
			}
		}
	}))
}

// families reads the metrics of the engine, the runtime and the process, in order of name.
func (s *Source) families() ([]*dto.MetricFamily, error) {
	r := s.read()
	r.addRuntimeMetrics()
	r.addProcessMetrics()
	target := metricdata.DataPoint[float64]{Attributes: *s.resource().Set(), Value: 1}
	r.metric("target_info", "", "Target metadata").Data = metricdata.Gauge[float64]{
		DataPoints: []metricdata.DataPoint[float64]{target},
	}
	families := []*dto.MetricFamily{collectionPauses()}
	for _, m := range r.metrics {
		family, err := familyOf(m)
		if err != nil {
			return nil, fmt.Errorf("the metric %s: %w", m.Name, err)
		}
		families = append(families, family)
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int {
		return strings.Compare(a.GetName(), b.GetName())
	})
	return families, nil
}

// familyOf converts a metric, and names it by OpenTelemetry's rules for Prometheus.
func familyOf(m metricdata.Metrics) (*dto.MetricFamily, error) {
	family := &dto.MetricFamily{Help: &m.Description}
	add := func(attributes attribute.Set, series *dto.Metric) {
		series.Label = labelsOf(attributes)
		family.Metric = append(family.Metric, series)
	}
	described := otlptranslator.Metric{Name: m.Name, Unit: m.Unit}
	switch data := m.Data.(type) {
	case metricdata.Gauge[float64]:
		described.Type = otlptranslator.MetricTypeGauge
		family.Type = dto.MetricType_GAUGE.Enum()
		for _, point := range data.DataPoints {
			add(point.Attributes, &dto.Metric{Gauge: &dto.Gauge{Value: &point.Value}})
		}
	case metricdata.Sum[float64]:
		described.Type = otlptranslator.MetricTypeMonotonicCounter
		family.Type = dto.MetricType_COUNTER.Enum()
		for _, point := range data.DataPoints {
			add(point.Attributes, &dto.Metric{Counter: &dto.Counter{Value: &point.Value}})
		}
	case metricdata.Histogram[float64]:
		described.Type = otlptranslator.MetricTypeHistogram
		family.Type = dto.MetricType_HISTOGRAM.Enum()
		for _, point := range data.DataPoints {
			add(point.Attributes, &dto.Metric{Histogram: histogramOf(point)})
		}
	}
	namer := otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes)
	name, err := namer.Build(described)
	family.Name = &name
	return family, err
}

// histogramOf converts a histogram. In Prometheus's, each bucket includes those below it.
func histogramOf(point metricdata.HistogramDataPoint[float64]) *dto.Histogram {
	histogram := &dto.Histogram{SampleCount: &point.Count, SampleSum: &point.Sum}
	var below uint64
	for i, bound := range point.Bounds {
		below += point.BucketCounts[i]
		bucket := &dto.Bucket{UpperBound: &bound, CumulativeCount: new(below)}
		histogram.Bucket = append(histogram.Bucket, bucket)
	}
	return histogram
}

// labelsOf converts attributes. Keys from OTEL_RESOURCE_ATTRIBUTES may be anything, so those that
// get the same name share a label, and one that can have no name is left out.
func labelsOf(attributes attribute.Set) (labels []*dto.LabelPair) {
	var namer otlptranslator.LabelNamer
	for _, pair := range attributes.ToSlice() {
		name, err := namer.Build(string(pair.Key))
		if err != nil {
			continue
		}
		value := pair.Value.AsString()
		i := slices.IndexFunc(labels, func(other *dto.LabelPair) bool { return other.GetName() == name })
		if i >= 0 {
			*labels[i].Value += ";" + value
		} else {
			labels = append(labels, &dto.LabelPair{Name: &name, Value: &value})
		}
	}
	return labels
}
